#pragma once

// Whole passes through a network.

#include "kernels/cpu/backward.hpp"
#include "kernels/cpu/batch_rows.hpp"
#include "kernels/cpu/dormant.hpp"
#include "kernels/cpu/few_samples.hpp"
#include "kernels/cpu/forward.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/summation.hpp"

namespace mlpfleet::kernels {

/// With a backlog, weights are brought up to date just before they are needed. Returns the outputs.
template <Lanes V>
float* forward(const LayerStack& stack, const Pass& pass, const Team& team, const Backlog* backlog,
               const DataView& data, const Batch& batch) {
  load_batch<V>(data, batch, stack.layers[0].inputs, stack.head, pass.batch, pass.units[0].values);
  for (int index = 0; index < stack.layer_count; ++index) {
    if (backlog != nullptr) wake<V>(stack.layers[index], pass.units[index], *backlog);
    forward_layer<V>(stack, index, pass, team, round_up(batch.count, V::kWidth));
  }
  return pass.units[stack.layer_count].values;
}

/// Keeps every layer's values for `backward`, and returns the outputs.
template <Lanes V>
float* training_forward(const LayerStack& stack, TrainingPass& pass, const DataView& data,
                        const Batch& batch) {
  if (pass.backlog->steps == kMaxBacklog) clear_backlog<V>(stack, pass);
  return forward<V>(stack, pass, pass.team, pass.backlog, data, batch);
}

/// Expects the gradient in place of the outputs, with zeros in the lanes past `count`.
template <Lanes V>
void backward(const LayerStack& stack, TrainingPass& pass, int count, BackwardPlan plan,
              const Update& update) {
  for (int index = stack.layer_count - 1; index >= 0; --index) {
    backward_layer<V>(stack, index, pass, count, plan, update);
  }
  if (plan.parameters != GradientUse::update) return;
  Backlog& backlog = *pass.backlog;
  backlog.rule = update;
  backlog.step_sizes[backlog.steps++] = update.step.step_size;
}

template <Lanes V>
float evaluate(const LayerStack& stack, const Pass& pass, const DataView& data,
               const Batch& batch) {
  float* const outputs = forward<V>(stack, pass, Team{}, nullptr, data, batch);
  return batch_loss<V>(stack.head, pass.batch, data, batch.count, outputs);
}

template <Lanes V>
void predict(const LayerStack& stack, const Pass& pass, const float* inputs, int count,
             bool logarithms, float* to) {
  if (are_few<V>(stack, count)) {
    forward_few<V>(stack, pass, inputs, count);
  } else {
    forward<V>(stack, pass, Team{}, nullptr, DataView{.inputs = inputs}, Batch{0, count});
  }
  store_predictions<V>(stack.head, pass.batch.stride, logarithms, count,
                       pass.units[stack.layer_count].values, to);
}

template <Lanes V>
float penalty_sum(const LayerStack& stack, const TrainingPass& pass, PenaltySum terms) {
  float* const sums = pass.gradients;  // Free between steps.
  float total = 0;
  for (int index = 0; index < stack.layer_count; ++index) {
    const Layer& layer = stack.layers[index];
    for (int row = 0; row <= layer.inputs; ++row) {
      for (int unit = 0; unit < layer.outputs; unit += V::kWidth) {
        const V sum = row == 0 ? V(0.0F) : V::load(sums + unit);
        const V value = V::load(layer.row(row) + unit);
        (row < layer.inputs ? terms.add_weight(sum, value) : terms.add_bias(sum, value))
            .store(sums + unit);
      }
    }
    for (int unit = 0; unit < layer.outputs; ++unit) total += sums[unit];
  }
  return total;
}

}  // namespace mlpfleet::kernels

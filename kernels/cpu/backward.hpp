#pragma once

// The backward pass and the update, fused. Everything that concerns one input of a layer lies in
// one row: its weights' gradient, its own gradient and its weights' update. So a panel of rows goes
// through all three while it is in cache, and no gradient of a whole layer is ever stored.

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/dot_product.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/transpose.hpp"
#include "kernels/cpu/update_row.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/summation.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels {

/// Overwrites a ReLU's values with the gradient at its input.
template <Lanes V>
struct InputGradientProduct : WholeVectors<V> {
  TermList terms;
  const float* vectors;
  const float* weights;
  std::ptrdiff_t weight_stride;
  const int* units;
  float* values;
  std::ptrdiff_t stride;

  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const {
    return weights + units[row] * weight_stride;
  }
  [[nodiscard]] MLPFLEET_INLINE float* place(int row) const { return values + units[row] * stride; }
  MLPFLEET_INLINE static V start(float* /*row*/, std::ptrdiff_t /*column*/) { return 0.0F; }
  MLPFLEET_INLINE static void finish(float* row, std::ptrdiff_t column, V sum) {
    if_fired(V::load(row + column), sum).store(row + column);
  }
};

/// One block of samples' share of the weights' gradient, with the outputs in the lanes.
template <Lanes V>
struct WeightGradientProduct : WholeVectors<V> {
  TermRange terms;
  const float* vectors;
  RowList inputs;
  int first_sample;
  float* results;
  std::ptrdiff_t stride;

  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const {
    return inputs[row] + first_sample;
  }
  [[nodiscard]] MLPFLEET_INLINE float* place(int row) const { return results + row * stride; }
  MLPFLEET_INLINE static V start(float* /*row*/, std::ptrdiff_t /*column*/) { return 0.0F; }
  MLPFLEET_INLINE void finish(float* row, std::ptrdiff_t column, V sum) const {
    (first_sample == 0 ? sum : V::load(row + column) + sum).store(row + column);
  }
};

/// Gradients exist for live outputs only, side by side. Plans how each vector of a weight row finds
/// its own among them.
template <Lanes V>
void plan_spread(const Layer& layer, const Units& outputs, const TrainingPass& pass) {
  for (int unit = 0; unit < layer.outputs; unit += V::kWidth) {
    for (int lane = 0; lane < V::kWidth; ++lane) pass.spread_sources[unit + lane] = -1;
    pass.spread_starts[unit / V::kWidth] = 0;
  }
  for (int i = outputs.live_count - 1; i >= 0; --i) {
    pass.spread_starts[static_cast<unsigned>(outputs.live[i]) / V::kWidth] = i;
  }
  for (int i = 0; i < outputs.live_count; ++i) {
    const unsigned unit = outputs.live[i];
    pass.spread_sources[unit] = i - pass.spread_starts[unit / V::kWidth];
  }
}

template <Lanes V>
[[gnu::noinline]] void update_panel(const Layer& layer, RowList rows, StridedRows gradients,
                                    const TrainingPass& pass, const Update& update) {
  const std::ptrdiff_t count = round_up(layer.outputs, V::kWidth);
  const std::int32_t* const sources = pass.spread_sources;
  const int* const starts = pass.spread_starts;
  const auto gradient = [&](int index) {
    return [=, packed = gradients(index)](std::size_t offset) {
      return V::load_spread(packed + starts[offset / V::kWidth], sources + offset);
    };
  };
  const auto parameters = [&](int index) {
    return layer.parameters + rows.rows[index] * layer.stride;
  };

  const int weight_rows = rows.count - (rows.rows[rows.count - 1] == layer.inputs ? 1 : 0);
  int index = 0;
  if (update.is_plain_adam()) {
    AdamPipeline<V> pipeline(update.step, count);
    for (; index < weight_rows; ++index) pipeline.add(parameters(index), gradient(index));
    pipeline.finish();
  }
  for (; index < rows.count; ++index) {
    update_row<V>(parameters(index), count, gradient(index),
                  index < weight_rows ? Update(update) : update.for_biases());
  }
  for (index = 0; index < weight_rows; ++index) ++layer.steps_applied[rows.rows[index]];
}

/// Expects the gradient in the layer's outputs, and leaves it in its inputs.
template <Lanes V>
void backward_layer(const LayerStack& stack, int index, const TrainingPass& pass, int count,
                    const Update& update) {
  const Layer& layer = stack.layers[index];
  const Units& inputs = pass.units[index];
  const Units& outputs = pass.units[index + 1];
  const std::ptrdiff_t stride = pass.batch.stride;
  const std::ptrdiff_t gradient_stride = pass.gradient_stride;
  const int samples = round_up(count, V::kWidth);
  const RowList deltas{outputs.values, stride, outputs.live, outputs.live_count};

  const bool in_sequence = sums_in_sequence(layer.inputs, layer.outputs, count);
  if (in_sequence) {
    transpose<V>([&](int row) { return deltas[row]; }, deltas.count, samples, pass.transposed,
                 gradient_stride);
  }
  for (int i = 0; i < deltas.count; ++i) pass.terms[i] = {deltas.rows[i], deltas.rows[i] * stride};
  plan_spread<V>(layer, outputs, pass);

  const auto compute_panel = [&](int first, int rows, int member) {
    const RowList panel{inputs.values, stride, inputs.live + first, rows};
    float* const gradients = pass.gradients + member * kPanelRows * gradient_stride;
    StridedRows packed{gradients, gradient_stride};
    if (in_sequence) {
      for (int block = 0; block < count; block += kSumBlock) {
        const WeightGradientProduct<V> product{
            .terms = {{1, gradient_stride}, smaller(kSumBlock, count - block)},
            .vectors = pass.transposed + block * gradient_stride,
            .inputs = panel,
            .first_sample = block,
            .results = gradients,
            .stride = gradient_stride};
        multiply<V>(product, rows, 0, round_up(deltas.count, V::kWidth));
      }
    } else {
      packed.stride = dot_products<V>(panel, deltas, samples, gradients, gradient_stride);
    }
    if (index > 0) {
      const InputGradientProduct<V> product{.terms = {pass.terms, deltas.count},
                                            .vectors = outputs.values,
                                            .weights = layer.row(0),
                                            .weight_stride = layer.stride,
                                            .units = panel.rows,
                                            .values = inputs.values,
                                            .stride = stride};
      multiply<V>(product, smaller(rows, inputs.live_count - first), 0, samples);
    }
    update_panel<V>(layer, panel, packed, pass, update);
  };
  // The row after the live inputs is the bias's.
  for_each_panel<V>(pass.team, inputs.live_count + 1, std::int64_t{2} * deltas.count * samples,
                    compute_panel);
}

}  // namespace mlpfleet::kernels

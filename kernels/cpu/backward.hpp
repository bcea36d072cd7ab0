#pragma once

// The backward pass and the update, fused. Everything that concerns one input of a layer lies in
// one row: its weights' gradient, its own gradient and its weights' update. So a panel of rows goes
// through all three while it is in cache, and a step never stores a whole layer's gradient.

#include <cstddef>
#include <cstdint>

#include "kernels/backward_plan.hpp"
#include "kernels/cpu/dot_product.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/strips.hpp"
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

/// Returns a function from an offset in a weight row to that vector's gradients.
template <Lanes V>
MLPFLEET_INLINE auto spread_row(const float* packed, const TrainingPass& pass) {
  return [packed, sources = pass.spread_sources, starts = pass.spread_starts](std::size_t offset) {
    return V::load_spread(packed + starts[offset / V::kWidth], sources + offset);
  };
}

template <Lanes V>
[[gnu::noinline]] void accumulate_panel(const Layer& layer, RowList rows, StridedRows gradients,
                                        const TrainingPass& pass) {
  for (int index = 0; index < rows.count; ++index) {
    float* const sums = layer.gradient_sums + rows.rows[index] * layer.stride;
    const auto gradient = spread_row<V>(gradients(index), pass);
    for (int offset = 0; offset < layer.outputs; offset += V::kWidth) {
      (V::load(sums + offset) + gradient(offset)).store(sums + offset);
    }
  }
}

template <Lanes V>
[[gnu::noinline]] void update_panel(const Layer& layer, RowList rows, StridedRows gradients,
                                    const TrainingPass& pass, const Update& update) {
  const std::ptrdiff_t count = round_up(layer.outputs, V::kWidth);
  const auto gradient = [&](int index) { return spread_row<V>(gradients(index), pass); };
  const auto parameters = [&](int index) {
    return layer.parameters + rows.rows[index] * layer.stride;
  };

  const int weight_rows = rows.count - (rows.rows[rows.count - 1] == layer.inputs ? 1 : 0);
  int index = 0;
  const auto run_pipeline = [&](const StepCoefficients& step) __attribute__((always_inline)) {
    AdamPipeline<V> pipeline(step, count);
    for (; index < weight_rows; ++index) pipeline.add(parameters(index), gradient(index));
    pipeline.finish();
  };
  if (update.is_plain_adam()) {
    // In each copy the compiler knows whether there is an L2 term, so the loops do not ask.
    const StepCoefficients step = update.step;
    if (step.penalty.l2 == 0) {
      run_pipeline({step.step_size, step.beta1, step.beta2, step.epsilon, {step.penalty.l1}});
    } else {
      run_pipeline(step);
    }
  }
  for (; index < rows.count; ++index) {
    update_row<V>(parameters(index), count, gradient(index),
                  index < weight_rows ? Update(update) : update.for_biases());
  }
  for (index = 0; index < weight_rows; ++index) ++layer.steps_applied[rows.rows[index]];
}

/// Puts the outputs in the lanes: as [sample][output], or each block of samples in strips.
template <Lanes V>
void transpose_deltas(RowList deltas, int count, bool in_strips, const TrainingPass& pass) {
  const int columns = in_strips ? kStripColumns<V> : deltas.count;
  const int block_size = in_strips ? kSumBlock : count;
  float* to = pass.transposed;
  for (int block = 0; block < count; block += block_size) {
    const int samples = smaller(block_size, count - block);
    for (int first = 0; first < deltas.count; first += columns, to += samples * columns) {
      transpose<V>([&](int row) { return deltas[first + row] + block; },
                   smaller(columns, deltas.count - first),
                   in_strips ? samples : round_up(samples, V::kWidth), to,
                   in_strips ? columns : pass.gradient_stride);
    }
  }
}

/// The gradients of a panel's weights, for the live outputs side by side.
template <Lanes V>
MLPFLEET_INLINE StridedRows weight_gradients(RowList panel, RowList deltas, int count,
                                             bool in_sequence, bool in_strips,
                                             const TrainingPass& pass, int member) {
  const std::ptrdiff_t stride = pass.gradient_stride;
  float* const gradients = pass.gradients + member * kPanelRows * stride;
  if (!in_sequence) {
    return {gradients,
            dot_products<V>(panel, deltas, round_up(count, V::kWidth), gradients, stride)};
  }
  for (int block = 0; block < count; block += kSumBlock) {
    const WeightGradientProduct<V> product{
        .terms = {{1, in_strips ? kStripColumns<V> : stride}, smaller(kSumBlock, count - block)},
        .vectors = pass.transposed +
                   block * (in_strips ? round_up(deltas.count, kStripColumns<V>) : stride),
        .inputs = panel,
        .first_sample = block,
        .results = gradients,
        .stride = stride};
    multiply_all<V>(product, panel.count, round_up(deltas.count, V::kWidth), in_strips);
  }
  return {gradients, stride};
}

/// Where the values must be kept, the product overwrites a copy of them. The network's own inputs
/// come from no ReLU, so ones stand in for them.
template <Lanes V>
[[gnu::noinline]] void copy_gates(RowList values, bool are_relus, int samples, float* deltas) {
  for (int row = 0; row < values.count; ++row) {
    const float* const from = values[row];
    float* const to = deltas + values.rows[row] * values.stride;
    for (int sample = 0; sample < samples; sample += V::kWidth) {
      (are_relus ? V::load(from + sample) : V(1.0F)).store(to + sample);
    }
  }
}

/// Expects the deltas of the layer's outputs.
template <Lanes V>
void backward_layer(const LayerStack& stack, int index, const TrainingPass& pass, int count,
                    BackwardPlan plan, const Update& update) {
  const Layer& layer = stack.layers[index];
  const Units& inputs = pass.units[index];
  const Units& outputs = pass.units[index + 1];
  const auto deltas_of = plan.is_whole_step() ? &Units::values : &Units::deltas;
  const std::ptrdiff_t stride = pass.batch.stride;
  const int samples = round_up(count, V::kWidth);
  const RowList deltas{outputs.*deltas_of, stride, outputs.live, outputs.live_count};

  const bool has_gradients = plan.parameters != GradientUse::none;
  const bool in_sequence = sums_in_sequence(layer.inputs, layer.outputs, count);
  const bool in_strips = repays_strips(inputs.live_count, deltas.count, samples);
  if (has_gradients && in_sequence) transpose_deltas<V>(deltas, count, in_strips, pass);
  if (in_strips && plan.passes_through(index))
    copy_to_strips<V>(pass.team, deltas, samples, pass.strips);
  for (int i = 0; i < deltas.count; ++i)
    pass.terms[i] = {deltas.rows[i], in_strips ? i * kStripColumns<V> : deltas.rows[i] * stride};
  if (has_gradients) plan_spread<V>(layer, outputs, pass);

  const auto compute_panel = [&](int first, int rows, int member) {
    const RowList panel{inputs.values, stride, inputs.live + first, rows};
    StridedRows packed{};
    if (has_gradients)
      packed = weight_gradients<V>(panel, deltas, count, in_sequence, in_strips, pass, member);
    if (plan.passes_through(index)) {
      const int units = smaller(rows, inputs.live_count - first);
      if (!plan.is_whole_step())
        copy_gates<V>({panel.matrix, stride, panel.rows, units}, index > 0, samples, inputs.deltas);
      const InputGradientProduct<V> product{.terms = {pass.terms, deltas.count},
                                            .vectors = in_strips ? pass.strips : deltas.matrix,
                                            .weights = layer.row(0),
                                            .weight_stride = layer.stride,
                                            .units = panel.rows,
                                            .values = inputs.*deltas_of,
                                            .stride = stride};
      multiply_all<V>(product, units, samples, in_strips);
    }
    if (plan.parameters == GradientUse::update) update_panel<V>(layer, panel, packed, pass, update);
    if (plan.parameters == GradientUse::accumulate) accumulate_panel<V>(layer, panel, packed, pass);
  };
  // The row after the live inputs is the bias's.
  for_each_panel<V>(pass.team, inputs.live_count + 1, std::int64_t{2} * deltas.count * samples,
                    compute_panel);
}

}  // namespace mlpfleet::kernels

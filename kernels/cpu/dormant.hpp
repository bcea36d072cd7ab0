#pragma once

// Weights that leave a dead unit affect nothing until it wakes or the epoch ends. Their updates
// wait in the backlog, and then run many steps at a time in registers.

#include <cstddef>

#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/update_row.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels {

/// Each step of a weight waits for the one before, so this many vectors advance together. With one
/// more, weights and first moments would not all stay in registers.
template <Lanes V>
inline constexpr int kDormantGroup = V::kTileRows * V::kTileColumns / 2 - 1;

template <Lanes V>
MLPFLEET_INLINE bool have_settled(ParameterRows at, int count, const StepCoefficients& step) {
  V drift = 0.0F;
  for (int offset = 0; offset < count; offset += V::kWidth) {
    drift = drift + second_moment_drift(V::load(at.weights + offset),
                                        V::load(at.second_moment + offset), step);
  }
  return lanes_above_zero(drift) == 0;
}

/// Plain Adam, on the bet that no moving weight lands on exactly 0. The second moments then do not
/// depend on the weights, and the divider never waits for one. Returns false, having changed
/// nothing, if the bet is lost.
template <Lanes V, int Vectors, bool Settled>
[[gnu::noinline]] bool advance_nonzero(ParameterRows at, const Backlog& backlog, int from_step) {
  StepCoefficients step = backlog.rule.step;
  // Positive unless the weight and its momentum are both 0. A NaN must count, or it would be
  // erased.
  const auto moves = [&](int offset) {
    const V size = abs(V::load(at.weights + offset)) + abs(V::load(at.first_moment + offset));
    return min(size, V(1.0F));
  };
  V weights[Vectors];
  V firsts[Vectors];
  V seconds[Vectors];
  V gradients[Vectors];
  V gains[Vectors];
  MLPFLEET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    const int offset = i * V::kWidth;
    // A weight at 0 with no momentum, as padding is, stays there. Infinity stands in for it.
    weights[i] = if_positive(moves(offset), V::load(at.weights + offset), kUnbounded);
    firsts[i] = V::load(at.first_moment + offset);
    seconds[i] = V::load(at.second_moment + offset);
    gradients[i] = if_positive(moves(offset), V(step.penalty.pull()));
    if (Settled) gains[i] = adam_gain(seconds[i], step);
  }
  V nearest_zero = 1.0F;
  for (int index = from_step; index < backlog.steps; ++index) {
    step.step_size = backlog.step_sizes[index];
    MLPFLEET_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      if (!Settled) {
        seconds[i] = next_second_moment(seconds[i], gradients[i], step);
        gains[i] = adam_gain(seconds[i], step);
      }
      nearest_zero = min_unsigned(nearest_zero, abs(weights[i]));
      weights[i] = dormant_update(weights[i], firsts[i], gains[i], step);
    }
  }
  if (lanes_above_zero(nearest_zero) != (1U << V::kWidth) - 1) return false;

  MLPFLEET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    const int offset = i * V::kWidth;
    const V moved = moves(offset);
    if_positive(moved, weights[i]).store(at.weights + offset);
    if_positive(moved, firsts[i]).store(at.first_moment + offset);
    if (!Settled) seconds[i].store(at.second_moment + offset);
  }
  return true;
}

/// Any rule and any weights.
template <Lanes V>
[[gnu::noinline]] void advance_stepwise(ParameterRows at, int count, const Backlog& backlog,
                                        int from_step) {
  Update rule = backlog.rule;
  for (int index = from_step; index < backlog.steps; ++index) {
    rule.step.step_size = backlog.step_sizes[index];
    update_row<V>(at, count, [](std::ptrdiff_t) { return V(0.0F); }, rule);
  }
}

/// Brings rows [row, row + rows) of a layer, which are equally far behind, up to date.
template <Lanes V>
[[gnu::noinline]] void catch_up_rows(const Layer& layer, int row, int rows,
                                     const Backlog& backlog) {
  constexpr int kWorthRegisters = 3;
  const int from_step = layer.steps_applied[row];
  const bool in_registers =
      backlog.rule.has_dormant_shortcut() && backlog.steps - from_step >= kWorthRegisters;
  const EvenSplit groups(static_cast<int>(rows * layer.stride / V::kWidth), kDormantGroup<V>);
  for (int group = 0; group < groups.pieces; ++group) {
    const ParameterRows at =
        layer.parameters + (row * layer.stride + groups.begin(group) * V::kWidth);
    const int count = groups.length(group) * V::kWidth;
    bool done = false;
    if (in_registers) {
      const bool settled = have_settled<V>(at, count, backlog.rule.step);
      with_constant<kDormantGroup<V>>(groups.length(group), [&](auto vectors) {
        done = settled ? advance_nonzero<V, vectors.value, true>(at, backlog, from_step)
                       : advance_nonzero<V, vectors.value, false>(at, backlog, from_step);
      });
    }
    if (!done) advance_stepwise<V>(at, count, backlog, from_step);
  }
  for (int i = row; i < row + rows; ++i) layer.steps_applied[i] = backlog.steps;
}

/// Brings the weights that leave live units up to date.
template <Lanes V>
MLPFLEET_INLINE void wake(const Layer& layer, const Units& inputs, const Backlog& backlog) {
  for (int index = 0; index < inputs.live_count; ++index) {
    const int row = inputs.live[index];
    if (layer.steps_applied[row] != backlog.steps) catch_up_rows<V>(layer, row, 1, backlog);
  }
}

/// Brings every weight up to date, and empties the backlog.
template <Lanes V>
void clear_backlog(const LayerStack& stack, TrainingPass& pass) {
  Backlog& backlog = *pass.backlog;
  if (backlog.steps == 0) return;
  for (int index = 0; index < stack.layer_count; ++index) {
    const Layer& layer = stack.layers[index];
    int* const applied = layer.steps_applied;
    const auto clear_panel = [&](int first, int rows, int /*member*/) {
      for (int row = first, run = 0; row < first + rows; row += run) {
        for (run = 1; row + run < first + rows && applied[row + run] == applied[row];) ++run;
        if (applied[row] != backlog.steps) catch_up_rows<V>(layer, row, run, backlog);
      }
      for (int row = first; row < first + rows; ++row) applied[row] = 0;
    };
    for_each_panel<V>(pass.team, layer.inputs, 4 * layer.stride * backlog.steps, clear_panel);
  }
  backlog.steps = 0;
}

}  // namespace mlpfleet::kernels

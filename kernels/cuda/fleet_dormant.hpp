#pragma once

// Weights that leave a dead unit affect nothing until it wakes or the epoch ends. Their updates
// wait in the backlog, and then run many steps at a time in registers.

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/parameters.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels::gpu {

/// Each step of a weight waits for the one before, so a lane advances this many together.
inline constexpr int kDormantPerLane = 2;

/// Returns false, having changed nothing, unless all the weights have settled and stay so.
MLPFLEET_DEVICE bool advance_settled(Parameter (&parameters)[kDormantPerLane],
                                     StepCoefficients step, int from_step, int to_step) {
  Scalar weights[kDormantPerLane];
  Scalar firsts[kDormantPerLane];
  Scalar gains[kDormantPerLane];
  MLPFLEET_UNROLL
  for (int i = 0; i < kDormantPerLane; ++i) {
    const Parameter& parameter = parameters[i];
    if (second_moment_drift(parameter.weight, parameter.moments.second, step).value != 0) {
      return false;
    }
    weights[i] = parameter.weight;
    firsts[i] = parameter.moments.first;
    gains[i] = adam_gain(parameter.moments.second, step);
  }
  float nearest_zero = 1;
  MLPFLEET_UNROLL_BY(8)
  for (int index = from_step; index < to_step; ++index) {
    step.step_size = block().step_sizes[index];
    MLPFLEET_UNROLL
    for (int i = 0; i < kDormantPerLane; ++i) {
      nearest_zero = fminf(nearest_zero, fabsf(weights[i].value));
      weights[i] = dormant_update(weights[i], firsts[i], gains[i], step);
    }
  }
  if (nearest_zero == 0) return false;
  MLPFLEET_UNROLL
  for (int i = 0; i < kDormantPerLane; ++i) {
    parameters[i].weight = weights[i];
    parameters[i].moments.first = firsts[i];
  }
  return true;
}

/// One warp gives the weights that leave a unit the backlog's steps in [from_step, to_step).
inline MLPFLEET_DEVICE_CALL void catch_up(int layer, int unit, int from_step, int to_step) {
  const int outputs = level(layer + 1).width;
  const ParameterRows row = whole_parameters(level(layer)) + unit * outputs;
  Update rule = block().rules[0];
  for (int first = lane(); first < outputs; first += kDormantPerLane * kWarp) {
    // Past the row's end, a lane repeats its own first weight.
    const auto at = [&](int i) {
      return row + (first + i * kWarp < outputs ? first + i * kWarp : first);
    };
    Parameter parameters[kDormantPerLane];
    MLPFLEET_UNROLL
    for (int i = 0; i < kDormantPerLane; ++i) parameters[i] = Parameter::load(at(i));
    if (!rule.has_dormant_shortcut() ||
        !advance_settled(parameters, rule.step, from_step, to_step)) {
      MLPFLEET_ROLLED
      for (int index = from_step; index < to_step; ++index) {
        rule.step.step_size = block().step_sizes[index];
        update_together(parameters, {0.0F, 0.0F}, rule);
      }
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < kDormantPerLane; ++i) parameters[i].store(at(i));
  }
}

/// The block brings every dormant weight up to date. A barrier must follow.
inline MLPFLEET_DEVICE_CALL void clear_backlog() {
  const int backlog = block().backlog;
  if (backlog == 0) return;
  // The warps take the dead units of all levels in turn.
  int turn = uniform_warp();
  for (int layer = 1; layer < job().layers; ++layer) {
    const Level& inputs = level(layer);
    std::uint16_t* const applied = steps_applied(inputs);
    for (turn += inputs.active; turn < inputs.width; turn += warps()) {
      const int unit = order_of(inputs)[turn];
      if (applied[unit] != backlog) catch_up(layer, unit, applied[unit], backlog);
      __syncwarp();
      if (lane() == 0) applied[unit] = 0;
    }
    turn -= inputs.width;
  }
  __syncthreads();
  if (thread() == 0) block().backlog = 0;
}

}  // namespace mlpfleet::kernels::gpu

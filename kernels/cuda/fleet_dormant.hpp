#pragma once

// Weights that leave a dead unit affect nothing until it wakes or the epoch ends. Their updates
// wait in the backlog, and then run many steps at a time in registers.

#include "kernels/cuda/fleet_block.hpp"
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
  const ParameterRows row = parameters_of(level(layer)) + unit * outputs;
  Update rule = block().rule;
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
        MLPFLEET_UNROLL
        for (Parameter& parameter : parameters) parameter.update(0, rule);
      }
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < kDormantPerLane; ++i) parameters[i].store(at(i));
  }
}

/// One warp brings the weights that leave a level's live units up to date.
MLPFLEET_DEVICE void wake(int layer, int live, int backlog) {
  const Placed* const units = units_of(level(layer));
  std::uint16_t* const applied = steps_applied(level(layer));
  for (int first = 0; first < live; first += kWarp) {
    const bool exists = first + lane() < live;
    const int unit = exists ? units[first + lane()].unit : 0;
    const int steps = exists ? applied[unit] : backlog;
    if (steps != backlog) applied[unit] = static_cast<std::uint16_t>(backlog);
    for (unsigned late = __ballot_sync(kAllLanes, steps != backlog); late != 0; late &= late - 1) {
      const int owner = __ffs(static_cast<int>(late)) - 1;
      catch_up(layer, __shfl_sync(kAllLanes, unit, owner), __shfl_sync(kAllLanes, steps, owner),
               backlog);
    }
  }
  __syncwarp();
}

/// The block brings every weight up to date.
inline MLPFLEET_DEVICE_CALL void clear_backlog(int backlog) {
  for (int layer = 0; layer < job().layers; ++layer) {
    std::uint16_t* const applied = steps_applied(level(layer));
    for (int unit = warp(); unit < level(layer).width; unit += kFleetWarps) {
      const int steps = applied[unit];
      if (steps != backlog) catch_up(layer, unit, steps, backlog);
      __syncwarp();
      if (lane() == 0) applied[unit] = 0;
    }
  }
  __syncthreads();
}

}  // namespace mlpfleet::kernels::gpu

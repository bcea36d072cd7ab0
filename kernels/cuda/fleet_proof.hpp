#pragma once

// Proves, after a forward pass, that the units which it left out were 0 on all its samples.

#include "kernels/cuda/fleet_block.hpp"

namespace mlpfleet::kernels::gpu {

inline constexpr int kSurveyedCells = 4;

MLPFLEET_DEVICE int survey_tasks(const Level& level) {
  return divide_up(cells_for(level.active), kSurveyedCells);
}

/// One warp goes through some cells of each strip. It notes their rows' ranges, and spills them if
/// need be. Only the network's own inputs can be negative, and need the lower end too.
template <bool OnChip, bool AreInputs>
MLPFLEET_DEVICE void survey(const Level& level, int task) {
  const int me = lane();
  const int active = level.active;
  const int cells = cells_for(active) - task * kSurveyedCells;
  const int offset = task * kSurveyedCells * kCell + 4 * me;
  const float* from = address_of<OnChip>(level.values + offset);
  float* spill = in_global(job().memory) + (level.spill + offset);
  const int spilled = level.spill != 0 ? cells : 0;
  const int per_strip = level.strip_floats();
  Quad values[kSurveyedCells] = {};
  Packed<float, kSurveyedCells> high = broadcast(-kUnbounded);
  Packed<float, kSurveyedCells> low = broadcast(kUnbounded);
  MLPFLEET_ROLLED
  for (int left = block().strips.value; left > 0; --left, from += per_strip, spill += per_strip) {
    MLPFLEET_UNROLL
    for (int i = 0; i < kSurveyedCells; ++i) {
      if (i < cells) values[i] = Quad::load(from + i * kCell);
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < kSurveyedCells; ++i) {
      if (i < spilled) values[i].store(spill + i * kCell);
      MLPFLEET_UNROLL
      for (const float value : values[i].values) {
        high[i] = higher(high[i], value);
        if (AreInputs) low[i] = fminf(low[i], value);
      }
    }
  }
  float* const highest = highest_in(level);
  MLPFLEET_UNROLL
  for (int i = 0; i < kSurveyedCells; ++i) {
    high[i] = across_lanes<8>(high[i], higher);
    if (AreInputs) low[i] = across_lanes<8>(low[i], [](float a, float b) { return fminf(a, b); });
  }
  MLPFLEET_UNROLL
  for (int i = 0; i < kSurveyedCells; ++i) {
    const int row = 4 * (task * kSurveyedCells + i) + (me >> 3);
    if ((me & 7) != 0 || row >= active) continue;
    highest[row] = high[i];
    if (AreInputs) lowest_inputs()[row] = low[i];
  }
}

/// Two units' bounds from above. Each active input is taken at the end of its range that the weight
/// favours. Rounding is monotonic and the sum has the forward pass's own order, so the bound holds
/// in floating point too. A peak that is not finite leaves every bound so.
template <bool FromInputs>
MLPFLEET_DEVICE Packed<float, 2> bound_two_units(const Level& inputs, const float* columns,
                                                 int pitch) {
  using Pair = Packed<float, 2>;
  constexpr int kAhead = FromInputs ? 4 : 8;  // Each load is a trip to the L2 cache.
  const int terms = inputs.active;
  const float* const highest = highest_in(inputs);
  const auto load = [&](Pair(&weights)[kAhead], int first) {
    MLPFLEET_UNROLL
    for (int i = 0; i < kAhead; ++i)
      weights[i] = Pair::load(columns + smaller(first + i, terms) * pitch);
  };
  Pair bounds = Pair::load(columns + terms * pitch);
  Pair weights[kAhead];
  load(weights, 0);
  MLPFLEET_ROLLED
  for (int first = 0; first < terms; first += kAhead) {
    Pair next[kAhead];
    load(next, first + kAhead);
    MLPFLEET_UNROLL
    for (int i = 0; i < kAhead; ++i) {
      const float high = first + i < terms ? highest[first + i] : 0.0F;
      const float low = FromInputs && first + i < terms ? lowest_inputs()[first + i] : 0.0F;
      MLPFLEET_UNROLL
      for (int c = 0; c < 2; ++c) {
        const Scalar weight = weights[i][c];
        bounds[c] = (FromInputs ? fma(weight, if_positive(weight, high, low), bounds[c])
                                : fma(Scalar(higher(weight.value, 0)), high, bounds[c]))
                        .value;
      }
      weights[i] = next[i];
    }
  }
  return bounds;
}

/// One warp marks as needed those of `count` units that it cannot prove to be 0. They are the
/// columns of `matrix`, and start at place `first` in their level's order. Returns whether this
/// lane marked any.
MLPFLEET_DEVICE bool mark_unproved(int layer, const float* matrix, int pitch, int first,
                                   int count) {
  bool any = false;
  MLPFLEET_ROLLED
  for (int column = 2 * lane(); column < count; column += 2 * kWarp) {
    const auto bounds = layer == 0 ? bound_two_units<true>(level(layer), matrix + column, pitch)
                                   : bound_two_units<false>(level(layer), matrix + column, pitch);
    MLPFLEET_UNROLL
    for (int c = 0; c < 2; ++c) {
      if (column + c >= count || bounds[c] <= 0) continue;
      needed_in(level(layer + 1))[order_of(level(layer + 1))[first + column + c]] = 1;
      any = true;
    }
  }
  return any;
}

/// Marks the units that this pass needed. Returns whether this thread found a dead one among them.
/// An active unit that was 0 is tried only before a review. The warps take the layers in turn.
MLPFLEET_DEVICE bool mark_needed_units(bool before_review) {
  bool failed = false;
  MLPFLEET_ROLLED
  for (int layer = uniform_warp(); layer + 1 < job().layers; layer += warps()) {
    const Level& outputs = level(layer + 1);
    const PackedLayer sizes = packed_layer(level(layer), outputs);
    const float* const core = packed_parameters().weights + level(layer).packed;
    MLPFLEET_ROLLED
    for (int part = before_review ? 0 : 1; part < 2; ++part) {
      const bool dead = part == 1;
      failed |= mark_unproved(layer, dead ? core + sizes.core_floats() : core,
                              dead ? sizes.dead_pitch() : sizes.core_pitch(),
                              dead ? sizes.active : 0, dead ? sizes.dead : sizes.active) &&
                dead;
    }
    __syncwarp();
    MLPFLEET_ROLLED
    for (int row = lane(); row < sizes.active; row += kWarp) {
      if (highest_in(outputs)[row] != 0) needed_in(outputs)[order_of(outputs)[row]] = 1;
    }
  }
  return failed;
}

}  // namespace mlpfleet::kernels::gpu

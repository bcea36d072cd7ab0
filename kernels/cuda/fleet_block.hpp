#pragma once

// A block's view of the network that it trains.

#include <cstdint>

#include "kernels/cuda/device.hpp"
#include "kernels/cuda/fleet_job.hpp"

namespace mlpfleet::kernels::gpu {

MLPFLEET_DEVICE int threads() { return static_cast<int>(blockDim.x); }
MLPFLEET_DEVICE int warps() { return static_cast<int>(blockDim.x / kWarp); }

/// 0 for the last warp. Schedulers prefer later warps, so work that others wait for goes to low
/// ranks.
MLPFLEET_DEVICE int rank() { return warps() - 1 - uniform_warp(); }

MLPFLEET_DEVICE FleetBlock& block() { return *in_shared<FleetBlock>(); }
MLPFLEET_DEVICE const FleetJob& job() { return block().job; }
MLPFLEET_DEVICE Level& level(int index) { return in_shared<Level>(sizeof(FleetBlock))[index]; }

/// Layers `first` to `end - 1`.
struct Layers {
  int first;
  int end;

  /// Those of `count` layers from `first` on that exist, and are not below `lowest`.
  MLPFLEET_DEVICE static Layers from(int first, int count, int lowest = 0) {
    const int end = larger(lowest, smaller(first + count, job().layers));
    return {smaller(larger(first, lowest), end), end};
  }
  [[nodiscard]] MLPFLEET_DEVICE int tasks(Task kind) const {
    return level(end).first_task[kind] - level(first).first_task[kind];
  }
};

/// What one round of the forward pass works on.
struct ForwardRound {
  int number;
  int count = block().forward_layers;

  [[nodiscard]] MLPFLEET_DEVICE bool exists() const {
    return (number - 1) * count + 1 < job().layers;
  }
  [[nodiscard]] MLPFLEET_DEVICE Layers multiplied() const {
    return Layers::from(number * count, count);
  }
  [[nodiscard]] MLPFLEET_DEVICE Layers fetched() const {
    return Layers::from((number + 1) * count, count);
  }
  /// Their inputs are what the round before has made.
  [[nodiscard]] MLPFLEET_DEVICE Layers surveyed() const {
    return Layers::from((number - 1) * count + 1, count);
  }
};

/// The same for the backward pass, in which the first layer has no product.
struct BackwardRound {
  int number;
  int count = block().backward_layers;
  int top = job().layers - 1 - number * count;

  [[nodiscard]] MLPFLEET_DEVICE bool exists() const { return top + count > 0; }
  [[nodiscard]] MLPFLEET_DEVICE Layers multiplied() const {
    return Layers::from(top + 1 - count, count, 1);
  }
  [[nodiscard]] MLPFLEET_DEVICE Layers fetched() const {
    return Layers::from(top + 1 - 2 * count, count, 1);
  }
  /// Those of `fetched` that the forward pass has not left staged.
  [[nodiscard]] MLPFLEET_DEVICE Layers staged() const {
    return {fetched().first, smaller(fetched().end, job().layers - 2 * block().forward_layers)};
  }
  /// Their outputs' gradients are complete.
  [[nodiscard]] MLPFLEET_DEVICE Layers updated() const { return Layers::from(top, count); }
};

// A level's part of the arrays of `FleetLayout`.

MLPFLEET_DEVICE std::uint16_t* order_of(const Level& level) {
  return in_shared<std::uint16_t>(job().layout.order) + level.units;
}
MLPFLEET_DEVICE std::uint16_t* steps_applied(const Level& level) {
  return in_shared<std::uint16_t>(job().layout.applied) + level.units;
}
MLPFLEET_DEVICE std::uint8_t* needed_in(const Level& level) {
  return in_shared<std::uint8_t>(job().layout.needed) + level.units;
}
MLPFLEET_DEVICE float* highest_in(const Level& level) { return in_shared<float>() + level.peaks; }
MLPFLEET_DEVICE float* lowest_inputs() { return in_shared<float>(job().layout.lowest); }
MLPFLEET_DEVICE float* losses() { return in_shared<float>(job().layout.losses); }

/// In `steps_applied`, the mark of an active unit.
inline constexpr std::uint16_t kActive = 0xffff;

MLPFLEET_DEVICE ParameterRows whole_parameters(const Level& level) {
  const ParameterRows& all = job().whole;
  return ParameterRows{in_global(all.weights), in_global(all.first_moment),
                       in_global(all.second_moment)} +
         level.parameters;
}

/// Those of all layers, so that one offset of 32 bits serves the three arrays.
MLPFLEET_DEVICE ParameterRows packed_parameters() {
  return {in_global(job().memory), in_global(job().first_moments), in_global(job().second_moments)};
}

MLPFLEET_DEVICE PackedLayer packed_layer(const Level& inputs, const Level& outputs) {
  return {inputs.active, outputs.active, outputs.width - outputs.active};
}

/// With `OnChip` the caller knows where the place is, and the compiler can use faster addresses.
template <bool OnChip = false>
MLPFLEET_DEVICE float* address_of(Place place) {
  if (OnChip || place.is_on_chip()) return in_shared<float>(place.code);
  return job().memory + ((place.code & INT_MAX) >> 2);
}

/// Where an active unit's value for a sample lies, from the start of its level.
MLPFLEET_DEVICE int cell_offset(const Rows& rows, unsigned unit, unsigned sample) {
  return static_cast<int>(sample / kStrip * rows.strip_floats() + unit / 4 * kCell +
                          unit % 4 * kStrip + sample % kStrip);
}

MLPFLEET_DEVICE int strips_of(int samples) {
  return static_cast<int>((samples + kStrip - 1U) / kStrip);
}

}  // namespace mlpfleet::kernels::gpu

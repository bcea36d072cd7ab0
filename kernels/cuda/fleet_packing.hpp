#pragma once

// Changes which units are active, and moves parameters between the whole and the packed layouts.
// This happens once in dozens of steps, so that the steps themselves need no lists.

#include <cstdint>

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_dormant.hpp"
#include "kernels/cuda/parameters.hpp"

namespace mlpfleet::kernels::gpu {

enum class Move : std::uint8_t { pack, unpack };

/// The block copies one layer's active rows and biases, with their moments. It has no barrier.
inline MLPFLEET_DEVICE_CALL void move_layer(int layer, Move move) {
  const Level& inputs = level(layer);
  const Level& outputs = level(layer + 1);
  const PackedLayer sizes = packed_layer(inputs, outputs);
  MLPFLEET_ROLLED
  for (int row = warp(); row <= inputs.active; row += warps()) {
    const int input = row < inputs.active ? order_of(inputs)[row] : inputs.width;
    const ParameterRows whole = whole_parameters(inputs) + input * outputs.width;
    MLPFLEET_UNROLL_BY(2)
    for (int column = lane(); column < sizes.core_pitch() + sizes.dead_pitch(); column += kWarp) {
      const int dead = column - sizes.core_pitch();
      const bool exists = dead < 0 ? column < sizes.active : dead < sizes.dead;
      const int output = exists ? order_of(outputs)[dead < 0 ? column : sizes.active + dead] : 0;
      const ParameterRows packed =
          packed_parameters() +
          (inputs.packed + (dead < 0 ? row * sizes.core_pitch() + column
                                     : sizes.core_floats() + row * sizes.dead_pitch() + dead));
      if (move == Move::pack) {
        (exists ? Parameter::load(whole + output) : Parameter{0.0F, {0.0F, 0.0F}}).store(packed);
      } else if (exists) {
        Parameter::load(packed).store(whole + output);
      }
    }
  }
}

/// With `all` false, only the layers beside a level that has changed.
inline MLPFLEET_DEVICE_CALL void move_layers(Move move, bool all) {
  for (int layer = 0; layer < job().layers; ++layer) {
    if (all || level(layer).has_changed || level(layer + 1).has_changed) move_layer(layer, move);
  }
  __syncthreads();
}

/// Why the active units change.
enum class Revision : std::uint8_t {
  admission,  ///< A proof has failed. The needed units join the active ones.
  review,     ///< A period has ended. The needed units replace the active ones.
};

MLPFLEET_DEVICE bool is_wanted(const Level& level, int unit, Revision revision) {
  return needed_in(level)[unit] != 0 ||
         (revision == Revision::admission && steps_applied(level)[unit] == kActive);
}

/// One warp brings the weights that leave a level's new active units up to date, and lists its
/// units.
MLPFLEET_DEVICE void revise_level(int index, Revision revision, int backlog) {
  Level& revised = level(index);
  std::uint16_t* const applied = steps_applied(revised);
  int listed = 0;
  MLPFLEET_ROLLED
  for (int first = 0; first < revised.width; first += kWarp) {
    const int unit = first + lane();
    const bool wanted = unit < revised.width && is_wanted(revised, unit, revision);
    const int steps = unit < revised.width ? applied[unit] : 0;
    const int place = append_place(wanted, listed);
    if (wanted) order_of(revised)[place] = static_cast<std::uint16_t>(unit);
    if (wanted || steps == kActive)
      applied[unit] = wanted ? kActive : static_cast<std::uint16_t>(backlog);
    for (unsigned late = __ballot_sync(kAllLanes, wanted && steps < backlog); late != 0;
         late &= late - 1) {
      const int owner = __ffs(static_cast<int>(late)) - 1;
      catch_up(index, first + owner, __shfl_sync(kAllLanes, steps, owner), backlog);
    }
  }
  if (lane() == 0) {
    revised.active = listed;
    revised.octets = Divisor::of(divide_up(listed, 8));
  }
  MLPFLEET_ROLLED
  for (int first = 0; first < revised.width; first += kWarp) {
    const bool is_dead = first + lane() < revised.width && applied[first + lane()] != kActive;
    const int place = append_place(is_dead, listed);
    if (is_dead) order_of(revised)[place] = static_cast<std::uint16_t>(first + lane());
  }
}

/// The block changes the active units of the hidden levels.
inline MLPFLEET_DEVICE_CALL void revise_active_units(Revision revision, int backlog) {
  bool any = false;
  for (int index = 1 + uniform_warp(); index < job().layers; index += warps()) {
    Level& hidden = level(index);
    bool differs = false;
    MLPFLEET_ROLLED
    for (int unit = lane(); unit < hidden.width; unit += kWarp) {
      differs |= is_wanted(hidden, unit, revision) != (steps_applied(hidden)[unit] == kActive);
    }
    differs = __ballot_sync(kAllLanes, differs) != 0;
    if (lane() == 0) hidden.has_changed = differs;
    any |= differs;
  }
  if (__syncthreads_or(any) != 0) {
    if (thread() == 0) block().plan = kNoPlan;
    move_layers(Move::unpack, false);
    for (int index = 1 + uniform_warp(); index < job().layers; index += warps()) {
      if (level(index).has_changed) revise_level(index, revision, backlog);
    }
    __syncthreads();
    move_layers(Move::pack, false);
  }
  if (revision == Revision::review) {
    for (int unit = thread(); unit < job().units; unit += threads()) needed_in(level(0))[unit] = 0;
  }
}

}  // namespace mlpfleet::kernels::gpu

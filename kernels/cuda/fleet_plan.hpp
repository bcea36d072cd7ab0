#pragma once

// Shares out a block's arena, whenever the active units or the kind of pass change.
//
// It holds the first and last levels, slots for the hidden levels, and stages for the layers'
// cores.
//
// - With enough slots they form a ring. A level's values take the slot with its number, and its
//   gradients one further on. Values whose slot is used again are spilled to global memory, and
//   recalled a round before the backward pass needs them.
// - With fewer, the levels take the slots in turn, first for values and then for gradients. All
//   values are spilled, and the backward pass reads them where they wait.
// - A level or a core that is too large for its place stays in global memory.

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_product.hpp"
#include "kernels/cuda/fleet_proof.hpp"
#include "kernels/cuda/fleet_update.hpp"

namespace mlpfleet::kernels::gpu {

/// The largest `size(index)` for an index below `count`. All lanes call it, and get the result.
template <class Size>
MLPFLEET_DEVICE int largest_of(int count, Size size) {
  int most = 0;
  MLPFLEET_ROLLED
  for (int index = lane(); index < count; index += kWarp) most = larger(most, size(index));
  return static_cast<int>(largest_in_warp(most));
}

MLPFLEET_DEVICE int core_size(int layer) {
  return packed_layer(level(layer), level(layer + 1)).staged_floats();
}

/// Sizes are in floats.
class Arena {
 public:
  MLPFLEET_DEVICE Arena(bool trains, int strips) : trains_(trains), strips_(strips) {
    const int room = block().arena_floats;
    const int layers = job().layers;
    // The claims, in the order of how often a pass reads what they hold.
    slot_ =
        largest_of(layers - 1, [&](int index) { return within(level_size(index + 1), room / 2); });
    int left = room - 2 * slot_;
    last_ = within(level_size(layers), left);
    left -= last_;
    MLPFLEET_UNROLL
    for (int parity = 0; parity < 2; ++parity) {
      stages_[parity] = largest_of(layers, [&](int layer) {
        return layer % 2 == parity ? within(core_size(layer), left * 3 / 4) : 0;
      });
      left -= stages_[parity];
    }
    first_ = within(level_size(0), left);
    left -= first_;

    // A round needs a stage for each of its layers, and one for each of the next round's.
    const int stages = stages_[0] + stages_[1];
    const int cells =
        largest_of(layers, [](int layer) { return cells_for(level(layer + 1).active); });
    const bool chains =
        cells <= kNarrowCells || (cells <= 2 * kNarrowCells && 4 * strips >= warps());
    forward_ = evened(chains ? 1 + left / (2 * slot_ + stages + 1) : 1);
    slots_ = 2 + (left - (forward_ - 1) * stages) / larger(slot_, 1);
    // A backward round of b layers uses the values of 2b - 1 levels and the gradients of 2b, and
    // recalls b more: 5b - 1 slots. More layers than give each warp two updates gain nothing.
    const int useful = smaller(forward_, 16 * warps() / (cells * cells));
    backward_ = evened(smaller(useful, larger((slots_ + 1) / 5, (slots_ + 2 - layers) / 2)));
  }

  [[nodiscard]] MLPFLEET_DEVICE int forward_layers() const { return forward_; }
  [[nodiscard]] MLPFLEET_DEVICE int backward_layers() const { return backward_; }

  MLPFLEET_DEVICE void place_level(int index) const {
    Level& placed = level(index);
    const int last = job().layers;
    const int size = level_size(index);
    const Place scratch = Place::off_chip(placed.scratch);
    const auto slot = [this](int number) {
      return start() + (first_ + last_ + number % slots_ * slot_);
    };
    placed.spill = 0;
    if (index == 0 || index == last) {
      const bool fits = (index == 0 ? first_ : last_) > 0;
      placed.values = placed.recalled = placed.gradients =
          fits ? start() + (index == 0 ? 0 : first_) : scratch;
    } else if (size > slot_) {
      placed.values = placed.recalled = scratch;
      placed.gradients = scratch + size;
    } else {
      const int lead = 2 * backward_ - 1;  // Past the values that are still in use.
      const bool has_ring = slots_ >= smaller(5 * backward_ - 1, last - 1 + lead);
      placed.values = slot(index);
      placed.recalled = has_ring ? placed.values : scratch;
      placed.gradients = slot(has_ring ? index + lead : index);
      if (trains_ && (!has_ring || index + slots_ < last + lead)) placed.spill = placed.scratch;
    }
  }

  MLPFLEET_DEVICE void place_core(int layer) const {
    Level& inputs = level(layer);
    const PackedLayer sizes = packed_layer(inputs, level(layer + 1));
    const bool odd = layer % 2 == 1;
    const bool staged = sizes.staged_floats() <= (odd ? stages_[1] : stages_[0]);
    const int stage = layer / 2 % forward_ * (stages_[0] + stages_[1]) + (odd ? stages_[0] : 0);
    inputs.core.place = staged ? start() + (first_ + last_ + slots_ * slot_ + stage)
                               : Place::off_chip(inputs.packed);
    inputs.core.pitch = staged ? sizes.staged_pitch() : sizes.core_pitch();
  }

 private:
  MLPFLEET_DEVICE static int within(int size, int limit) { return size <= limit ? size : 0; }
  MLPFLEET_DEVICE static Place start() { return {job().layout.arena}; }
  [[nodiscard]] MLPFLEET_DEVICE int level_size(int index) const {
    return level_floats(level(index).active, strips_);
  }

  /// The fewest layers in a round that need no more rounds than `most` would.
  MLPFLEET_DEVICE static int evened(int most) {
    return divide_up(job().layers, divide_up(job().layers, larger(1, smaller(most, kWarp))));
  }

  /// One warp is enough for a strip of so many cells.
  static constexpr int kNarrowCells = 5;

  bool trains_;
  int strips_;
  int slot_;
  int slots_;
  int first_;  ///< The size of the first level, or 0 if it stays in global memory.
  int last_;
  int stages_[2];  ///< For even layers, and for odd ones.
  int forward_;    ///< The layers in a round.
  int backward_;
};

/// Counts each layer's tasks, and numbers them through the layers.
MLPFLEET_DEVICE void list_tasks(int samples) {
  int listed[kTaskKinds] = {};
  MLPFLEET_ROLLED
  for (int first = 0; first < job().layers; first += kWarp) {
    const int layer = first + lane();
    int counts[kTaskKinds] = {};
    if (layer < job().layers) {
      Level& inputs = level(layer);
      const Level& outputs = level(layer + 1);
      const PackedLayer sizes = packed_layer(inputs, outputs);
      inputs.dead_start = inputs.packed + sizes.core_floats();
      inputs.dead_biases = inputs.dead_start + sizes.inputs * sizes.dead_pitch();
      inputs.dead_end = inputs.dead_biases + sizes.dead_pitch();
      inputs.in_sequence = sums_in_sequence(inputs.width, outputs.width, samples);
      counts[kSurvey] = survey_tasks(inputs);
      counts[kCoreUpdate] = inputs.in_sequence ? sequential_tasks(inputs, outputs)
                                               : interleaved_tasks(inputs, outputs);
      counts[kDeadUpdate] = dead_column_tasks(inputs);
    }
    MLPFLEET_UNROLL
    for (int kind = 0; kind < kTaskKinds; ++kind) {
      const int end = listed[kind] + running_sum(counts[kind]);
      if (layer < job().layers) level(layer + 1).first_task[kind] = end;
      listed[kind] = __shfl_sync(kAllLanes, end, kWarp - 1);
    }
  }
}

template <Direction Way>
MLPFLEET_DEVICE Round plan_products(Layers layers, int takers) {
  int codes = 0;
  int units = 0;
  MLPFLEET_ROLLED
  for (const Level* at = &level(layers.first); at < &level(layers.end); ++at) {
    codes |= at->core.place.code |
             (Way == Direction::forward
                  ? at[0].values.code | at[1].values.code
                  : at[0].recalled.code | at[0].gradients.code | at[1].gradients.code);
    units = larger(at[Way == Direction::forward ? 1 : 0].active, 1);
  }
  const int parts = smaller(divide_up(units, kPanel), larger(1, block().strips.quotient(takers)));
  return {.products = parts * block().strips.value, .parts = parts, .is_on_chip = codes >= 0};
}

MLPFLEET_DEVICE Round plan_round(ForwardRound layers) {
  Round round =
      plan_products<Direction::forward>(layers.multiplied(), layers.count == 1 ? warps() : 0);
  round.tasks = layers.surveyed().tasks(kSurvey) + layers.multiplied().tasks(kDeadUpdate);
  round.fetches = layers.fetched().first < job().layers;
  return round;
}

MLPFLEET_DEVICE Round plan_round(BackwardRound layers) {
  // A few updates get warps of their own, since each takes longer than a product.
  const int updates = layers.updated().tasks(kCoreUpdate);
  const int takers = 4 * updates <= warps() ? warps() - 2 * updates : warps();
  Round round =
      plan_products<Direction::backward>(layers.multiplied(), layers.count == 1 ? takers : 0);
  // The top layer's update must not change weights that its product still reads.
  round.waits = layers.top > 0 && !level(larger(layers.top, 0)).core.place.is_on_chip();
  round.fetches = layers.staged().first < layers.staged().end;
  MLPFLEET_ROLLED
  for (int index = layers.fetched().first; index < layers.fetched().end; ++index)
    round.fetches |= level(index).spill != 0;

  // Whole tiles take fewer loads. Halves put more warps to work, and leave registers for long
  // addresses.
  round.tasks = updates;
  round.halves = block().strips.value > kStripsPerBlock ||
                 2 * round.tasks <= larger(warps() - round.products, warps() / 2);
  MLPFLEET_ROLLED
  for (const Level* at = &level(layers.updated().first); at < &level(layers.updated().end); ++at) {
    round.halves |= (at[0].recalled.code | at[1].gradients.code) < 0;
  }
  if (round.halves) round.tasks *= 2;
  return round;
}

/// One warp makes the plan that `FleetBlock::plan` will name.
inline MLPFLEET_DEVICE_CALL void make_plan(int plan) {
  const bool trains = plan != kScoring;
  const int layers = job().layers;
  int strips = plan;
  if (!trains) {
    const int widest =
        largest_of(layers, [](int layer) { return level_floats(level(layer + 1).active, 1); });
    for (strips = kStripsPerBlock; strips > 1 && 3 * strips * widest > block().arena_floats;)
      strips /= 2;
  }
  const Arena arena(trains, strips);
  MLPFLEET_ROLLED
  for (int index = lane(); index <= layers; index += kWarp) {
    arena.place_level(index);
    if (index < layers) arena.place_core(index);
  }
  list_tasks(strips * kStrip);
  if (lane() == 0) {
    block().strips = Divisor::of(strips);
    block().forward_layers = arena.forward_layers();
    block().backward_layers = arena.backward_layers();
  }
  __syncwarp();
  if (lane() == 0) block().plan = plan;
  MLPFLEET_ROLLED
  for (int number = lane(); number <= layers; number += kWarp) {
    level(number).forward = plan_round(ForwardRound{number});
    if (trains) level(number).backward = plan_round(BackwardRound{number});
  }
}

}  // namespace mlpfleet::kernels::gpu

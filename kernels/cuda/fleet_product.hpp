#pragma once

// A layer's product with its core, in either direction, by one warp on one strip of samples.

#include <cstdint>

#include "kernels/cuda/fleet_block.hpp"

namespace mlpfleet::kernels::gpu {

enum class Direction : std::uint8_t {
  forward,   ///< From the inputs' values to the outputs'.
  backward,  ///< From the outputs' gradients to the inputs'.
};

/// The most units that a warp computes at once.
inline constexpr int kPanel = 16;

/// A lane's operands for four terms of its sums, which are of four units by `Samples` samples.
template <Direction Way, int Samples>
struct FourTerms {
  using Row = Packed<float, Samples>;
  Quad weights[4];  ///< Four rows of the core.
  Row values[4];

  MLPFLEET_DEVICE void load(const float* core, int pitch, const float* cell) {
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      weights[i] = Quad::load(core + i * pitch);
      values[i] = Row::load(cell + i * kStrip);
    }
  }
  /// The order frees each operand's registers early, for the next cell's load.
  MLPFLEET_DEVICE void add(int terms, Row (&sums)[4]) const {
    MLPFLEET_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int term = Way == Direction::forward ? i / 4 : i / 2 % 4;
      const int unit = Way == Direction::forward ? i % 4 : i / 8 * 2 + i % 2;
      Row sum = sums[unit];
      add_product(sum, Way == Direction::forward ? weights[term][unit] : weights[unit][term],
                  values[term]);
      MLPFLEET_UNROLL
      for (int s = 0; s < Samples; ++s) sums[unit][s] = term < terms ? sum[s] : sums[unit][s];
    }
  }
};

/// Adds `terms` terms in order. A scheduler often has no other warp to turn to, so the operands are
/// loaded ahead. The last cell always exists, since it holds the row of ones.
template <Direction Way, int Samples>
MLPFLEET_DEVICE void add_terms(const float* core, int pitch, const float* cell, int terms,
                               Packed<float, Samples> (&sums)[4]) {
  FourTerms<Way, Samples> operands;
  operands.load(core, pitch, cell);
  MLPFLEET_UNROLL_BY(Samples == 1 ? 4 : 1)
  for (; terms >= 4; terms -= 4) {
    operands.add(4, sums);
    operands.load(core += Way == Direction::forward ? 4 * pitch : 4, pitch, cell += kCell);
  }
  if (terms > 0) operands.add(terms & 3, sums);
}

/// One warp's product on one strip.
template <Direction Way, bool OnChip>
struct Product {
  static constexpr bool kForward = Way == Direction::forward;

  Rows terms;
  Rows results;
  Core core;
  int strip;
  int me;       ///< The lane.
  float floor;  ///< The least value that the forward direction gives: 0 for a ReLU.

  /// Takes every `parts`-th panel, from panel `part` on.
  MLPFLEET_DEVICE void run(int part, int parts) const {
    if (kForward && part == 0)
      *address_of<OnChip>(results.values +
                          cell_offset(results, results.active, strip * kStrip + me)) = 1;
    int first = part * kPanel;
    MLPFLEET_ROLLED
    for (; first + (OnChip ? kPanel / 2 : 0) < results.active; first += parts * kPanel)
      run_panel<4>(first);
    if (!OnChip || first >= results.active) return;
    first + kPanel / 4 < results.active ? run_panel<2>(first) : run_panel<1>(first);
  }

  /// Computes `Cells` cells from unit `first` on. A lane has one of them, and as many samples.
  template <int Cells>
  MLPFLEET_DEVICE void run_panel(int first) const {
    using Row = Packed<float, Cells>;
    // Shared memory serves a load in half the time if lanes ask for the same address in pairs.
    // Lanes 1 apart share their weights, and lanes 2 apart their samples.
    const int sample = Cells == 4   ? (me & 5) * 4 + (me & 8)
                       : Cells == 2 ? (me & 1) * 2 + (me & 28)
                                    : me;
    const int own = Cells == 4 ? (me & 2) * 2 + (me & 16) / 2 : Cells == 2 ? (me & 2) * 2 : 0;
    const int units = results.active - first - own;
    if (Cells < 4 || units > 0)
      first += own;  // A lane past the last unit reads along, and writes nothing.

    const float* const weights =
        address_of<OnChip>(core.place + first * (kForward ? 1 : core.pitch));
    const float* const from = address_of<OnChip>((kForward ? terms.values : terms.gradients) +
                                                 (strip * terms.strip_floats() + sample));
    const int offset = strip * results.strip_floats() + first * (kCell / 4) + sample;
    float* const to = address_of<OnChip>((kForward ? results.values : results.gradients) + offset);
    Row sums[4] = {};
    Row gates[4];
    if constexpr (kForward) {
      const Quad biases = Quad::load(weights + terms.active * core.pitch);
      MLPFLEET_UNROLL
      for (int i = 0; i < 4 * Cells; ++i) sums[i / Cells][i % Cells] = biases[i / Cells];
    } else {
      MLPFLEET_UNROLL
      for (int unit = 0; unit < 4; ++unit)
        gates[unit] = Row::load(address_of<OnChip>(results.recalled + offset) + unit * kStrip);
    }
    add_terms<Way>(weights, core.pitch, from, terms.active, sums);

    MLPFLEET_UNROLL
    for (int unit = 0; unit < 4; ++unit) {
      if constexpr (kForward) {
        MLPFLEET_UNROLL
        for (float& sum : sums[unit].values) sum = higher(sum, floor);
      } else {
        sums[unit] = gated(gates[unit], sums[unit]);
      }
      if (unit < units) sums[unit].store(to + unit * kStrip);
    }
  }
};

}  // namespace mlpfleet::kernels::gpu

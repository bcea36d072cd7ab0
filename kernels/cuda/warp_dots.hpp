#pragma once

// The weights' gradient, a warp at a time: dot products of a few rows of inputs with many rows of
// output gradients, over one block of samples, in the interleaved order of summation.hpp.
//
// `left(r)` and `right(c)` point at the block's first sample, on a multiple of 16 bytes. They must
// give some valid row for an index past the last. Rows are padded to a multiple of `kPartialSums`
// samples, with zeros in the gradients. Each sum goes to `emit(r, c, sum)` on one lane.

#include "kernels/cuda/device.hpp"
#include "kernels/summation.hpp"

namespace mlpfleet::kernels::gpu {

inline constexpr int kInterleavedColumns = 16;

/// Covers `kInterleavedColumns` columns. Each quarter of the warp holds four of the sixteen partial
/// sums, as one `Quad`, so a quarter reads one address of `left` and eight rows of `right`.
///
/// Folding across quarters halves the work as it goes: partners swap half of their rows, and then
/// half of their columns. Each lane takes its rows and columns in an order that puts the half it
/// keeps first, so no register is chosen at run time.
template <int Rows, class Left, class Right, class Emit>
MLPFLEET_DEVICE void interleaved_dots(Left left, Right right, int first_column, int samples,
                                      Emit emit) {
  static_assert(kPartialSums == 16 && Rows % 2 == 0);
  const int quarter = lane() / 8;
  const int first_row = quarter / 2 * (Rows / 2);
  const int column = lane() % kInterleavedColumns;
  const float* const columns[2] = {right(first_column + column) + 4 * quarter,
                                   right(first_column + (column ^ 8)) + 4 * quarter};
  const float* rows[Rows];
  MLPFLEET_UNROLL
  for (int r = 0; r < Rows; ++r) rows[r] = left(r ^ first_row) + 4 * quarter;

  Quad sums[Rows][2] = {};
  MLPFLEET_UNROLL_BY(4 / Rows)
  for (int sample = 0; sample < samples; sample += kPartialSums) {
    const Quad gradients[2] = {Quad::load(columns[0] + sample), Quad::load(columns[1] + sample)};
    MLPFLEET_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Quad inputs = Quad::load(rows[r] + sample);
      MLPFLEET_UNROLL
      for (int i = 0; i < 8; ++i) {
        float& sum = sums[r][i / 4][i % 4];
        sum = fma(Scalar(inputs[i % 4]), gradients[i / 4][i % 4], sum).value;
      }
    }
  }

  MLPFLEET_UNROLL
  for (int r = 0; r < Rows / 2; ++r) {
    float parts[4];
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      const float kept = sums[r][0][i] + from_lane_xor(sums[r + Rows / 2][0][i], 16);
      const float given = sums[r][1][i] + from_lane_xor(sums[r + Rows / 2][1][i], 16);
      parts[i] = kept + from_lane_xor(given, 8);
    }
    emit(first_row + r, first_column + column, fold(parts));
  }
}

}  // namespace mlpfleet::kernels::gpu

#pragma once

#include <cstddef>

#include "kernels/cpu/workspace.hpp"
#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

/// log2(width) perfect shuffles transpose a square of vectors.
template <Lanes V>
MLPFLEET_INLINE void transpose_square(V (&rows)[V::kWidth]) {
  MLPFLEET_UNROLL
  for (int round = 1; round < V::kWidth; round *= 2) {
    V next[V::kWidth];
    MLPFLEET_UNROLL
    for (int i = 0; i < V::kWidth / 2; ++i) {
      next[2 * i] = rows[i];
      next[2 * i + 1] = rows[i + V::kWidth / 2];
      interleave(next[2 * i], next[2 * i + 1]);
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < V::kWidth; ++i) rows[i] = next[i];
  }
}

/// to[column * stride + row] = source(row)[column]. Reads and writes nothing else.
template <Lanes V, class Source>
void transpose(const Source& source, int rows, int columns, float* to, std::ptrdiff_t stride) {
  constexpr int kWidth = V::kWidth;
  if (smaller(rows, columns) <= 2) {
    for (int row = 0; row < rows; ++row) {
      const float* const from = source(row);
      for (int column = 0; column < columns; ++column) to[column * stride + row] = from[column];
    }
    return;
  }
  for (int row = 0; row < rows; row += kWidth) {
    const int height = smaller(kWidth, rows - row);
    const float* from[kWidth];
    for (int i = 0; i < kWidth; ++i) from[i] = source(row + smaller(i, height - 1));
    for (int column = 0; column < columns; column += kWidth) {
      const int width = smaller(kWidth, columns - column);
      float* const corner = to + column * stride + row;
      V square[kWidth];
      if (width == kWidth && height == kWidth) {
        MLPFLEET_UNROLL
        for (int i = 0; i < kWidth; ++i) square[i] = V::load(from[i] + column);
        transpose_square(square);
        MLPFLEET_UNROLL
        for (int i = 0; i < kWidth; ++i) square[i].store(corner + i * stride);
      } else {
        MLPFLEET_UNROLL
        for (int i = 0; i < kWidth; ++i) square[i] = V::load_first(from[i] + column, width);
        transpose_square(square);
        for (int i = 0; i < width; ++i) square[i].store_first(corner + i * stride, height);
      }
    }
  }
}

/// The rows of a plain matrix, as a source for `transpose`.
struct StridedRows {
  const float* matrix;
  std::ptrdiff_t stride;
  MLPFLEET_INLINE const float* operator()(int row) const { return matrix + row * stride; }
};

/// `to` has a row for each column of `from`, `stride` floats apart.
template <Lanes V>
void transpose_matrix(const ConstMatrix& from, float* to, std::ptrdiff_t stride) {
  transpose<V>(StridedRows{from.data, from.stride}, from.rows, from.columns, to, stride);
}

}  // namespace mlpfleet::kernels

#pragma once

// A large product reads all its vectors again for each panel, from beyond the L2 cache. Where they
// lie, each term is on a page of its own, and no prefetcher follows them. So they are first copied
// into *strips*, [strip][term][`kStripColumns`], which a panel reads from end to end.

#include <cstddef>

#include "kernels/cpu/dot_product.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::kernels {

template <Lanes V>
[[gnu::noinline]] void copy_to_strips(const Team& team, RowList terms, int columns, float* strips) {
  constexpr int kColumns = kStripColumns<V>;
  static_assert(kWidestStrip % kColumns == 0);
  constexpr int kCostOfACopy = 16;  // In multiply-adds.
  for_each_panel<V>(team, terms.count, kCostOfACopy * columns,
                    [&](int first, int count, int /*member*/) {
                      for (std::ptrdiff_t term = first; term < first + count; ++term) {
                        const float* const from = terms[static_cast<int>(term)];
                        for (std::size_t column = 0; column < static_cast<std::size_t>(columns);
                             column += V::kWidth) {
                          V::load(from + column)
                              .store(strips + (column / kColumns * terms.count + term) * kColumns +
                                     column % kColumns);
                        }
                      }
                    });
}

/// `multiply` on all columns, for vectors that are in strips or not.
template <Lanes V, class Product>
MLPFLEET_INLINE void multiply_all(Product product, int rows, int columns, bool in_strips) {
  const int span = in_strips ? kStripColumns<V> : columns;
  for (int column = 0; column < columns; column += span) {
    multiply<V>(product, rows, column, smaller(column + span, columns), in_strips);
    if (in_strips) product.vectors += std::ptrdiff_t{span} * (product.terms.count - 1);
  }
}

}  // namespace mlpfleet::kernels

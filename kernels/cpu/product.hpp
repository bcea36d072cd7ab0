#pragma once

// The product behind the forward pass, the inputs' gradient and the weights' gradient of wide
// layers: result[row][column] = start + sum over terms of factor[row][term] * vector[term][column].
//
// A tile of rows x vectors of sums stays in registers while the terms stream past, each costing one
// load per vector and one broadcast per row. Rows and terms are reached through offsets, so the
// live units of a layer are multiplied where they lie, without packing. A `Product` supplies:
//
//   terms                                   `TermList` or `TermRange`
//   vectors, V load(const float*)
//   const float* factors(int row)
//   Place place(int row)                    whatever the next two need to know of a row
//   V start(Place, std::ptrdiff_t column)
//   void finish(Place, std::ptrdiff_t column, V sum)

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kernels/cpu/workspace.hpp"
#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

struct TermList {
  const Term* list;
  int count;

  template <class Body>
  MLPFLEET_INLINE void for_each(int begin, int end, const Body& body) const {
    for (const Term* term = list + begin; term != list + end; ++term) body(*term);
  }
};

struct TermRange {
  Term step;
  int count;

  template <class Body>
  MLPFLEET_INLINE void for_each(int begin, int end, const Body& body) const {
    for (Term term{begin * step.factor, begin * step.vector}; term.factor != end * step.factor;
         term.factor += step.factor, term.vector += step.vector) {
      body(term);
    }
  }
};

/// All the terms at once. Short sums feel every branch between two tiles, so this case has its own
/// code.
struct AllTerms {};

/// A stretch of the terms. Between stretches, a tile's sums wait in `carried`.
struct Stretch {
  int begin;
  int end;
  float* carried;
  /// Each term asks the cache for what lies here, and moves on by so many bytes.
  const char* ahead;
  std::ptrdiff_t ahead_step;
};

/// Hides where a pointer came from. The compiler then keeps it in one register, and does not derive
/// a new address for every offset from it.
MLPFLEET_INLINE const float* opaque(const float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

/// Keeps GCC from loading a vector again for each multiply-add that uses it.
template <Lanes V>
MLPFLEET_INLINE V in_register(V vector) {
#if defined(__AVX512F__)
  asm("" : "+v"(vector.value));
#elif defined(__AVX2__)
  if constexpr (V::kWidth == 8) asm("" : "+x"(vector.value));
#endif
  return vector;
}

/// The base of products whose rows are padded to whole vectors.
template <Lanes V>
struct WholeVectors {
  MLPFLEET_INLINE static V load(const float* from) { return V::load(from); }
};

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

/// Calls `body(Constant<value>)`, for a value from `Least` to `Most`.
template <int Most, int Least = 1, class Body>
MLPFLEET_INLINE void with_constant(int value, const Body& body) {
  if constexpr (Most > Least) {
    if (value < Most) return with_constant<Most - 1, Least>(value, body);
  }
  body(Constant<Most>{});
}

/// Cuts `count` items into the fewest pieces of at most `most`, as evenly as possible: 8 rows run
/// faster as 4 + 4 than as 6 + 2.
struct EvenSplit {
  int pieces;
  int size;
  int longer_pieces;

  MLPFLEET_INLINE EvenSplit(int count, int most)
      : pieces(divide_up(count, most)),
        size(pieces > 1 ? count / pieces : count),
        longer_pieces(count - size * pieces) {}
  [[nodiscard]] MLPFLEET_INLINE int begin(int piece) const {
    return piece * size + smaller(piece, longer_pieces);
  }
  [[nodiscard]] MLPFLEET_INLINE int length(int piece) const {
    return size + (piece < longer_pieces ? 1 : 0);
  }
};

/// sum(i, j) += held(i) * streamed(j). The shorter side is held, which needs the fewest registers.
template <int Held, int Streamed>
MLPFLEET_INLINE void add_outer_product(const auto& held, const auto& streamed, const auto& sum) {
  decltype(held(0)) kept[Held];
  MLPFLEET_UNROLL
  for (int i = 0; i < Held; ++i) kept[i] = in_register(held(i));
  MLPFLEET_UNROLL
  for (int j = 0; j < Streamed; ++j) {
    const auto passing = Held > 1 ? in_register(streamed(j)) : streamed(j);
    MLPFLEET_UNROLL
    for (int i = 0; i < Held; ++i) sum(i, j) = fma(kept[i], passing, sum(i, j));
  }
}

template <class Product, int Rows>
struct TileRows {
  const float* factors[Rows];
  decltype(std::declval<Product>().place(0)) places[Rows];
};

template <Lanes V, int Columns, int Rows, class Product, class Part>
MLPFLEET_INLINE void multiply_tile(const Product& product, const TileRows<Product, Rows>& rows,
                                   std::ptrdiff_t column, Part& part) {
  V sums[Rows][Columns];
  const auto for_each_sum = [&](const auto& body) __attribute__((always_inline)) {
    MLPFLEET_UNROLL
    for (int r = 0; r < Rows; ++r) {
      MLPFLEET_UNROLL
      for (int c = 0; c < Columns; ++c) body(sums[r][c], r, c * V::kWidth);
    }
  };
  const auto start = [&](V& sum, int r, int at) {
    sum = product.start(rows.places[r], column + at);
  };
  const auto finish = [&](V sum, int r, int at) {
    product.finish(rows.places[r], column + at, sum);
  };
  const float* const vectors = opaque(product.vectors + column);
  const auto add = [&](Term term) __attribute__((always_inline)) {
    const auto factor = [&](int r) { return V(rows.factors[r][term.factor]); };
    const auto operand = [&](int c) { return product.load(vectors + term.vector + c * V::kWidth); };
    if constexpr (Columns <= Rows) {
      add_outer_product<Columns, Rows>(operand, factor,
                                       [&](int c, int r) -> V& { return sums[r][c]; });
    } else {
      add_outer_product<Rows, Columns>(factor, operand,
                                       [&](int r, int c) -> V& { return sums[r][c]; });
    }
  };

  if constexpr (std::is_same_v<Part, AllTerms>) {
    for_each_sum(start);
    product.terms.for_each(0, product.terms.count, add);
    for_each_sum(finish);
  } else {
    const auto carried = [&](int r, int at) { return part.carried + r * Columns * V::kWidth + at; };
    if (part.begin == 0) {
      for_each_sum(start);
    } else {
      for_each_sum([&](V& sum, int r, int at) { sum = V::load(carried(r, at)); });
    }
    product.terms.for_each(part.begin, part.end, [&](Term term) __attribute__((always_inline)) {
      __builtin_prefetch(part.ahead, 0, 2);
      part.ahead += part.ahead_step;
      add(term);
    });
    if (part.end == product.terms.count) {
      for_each_sum(finish);
    } else {
      for_each_sum([&](V sum, int r, int at) { sum.store(carried(r, at)); });
    }
    part.carried += Rows * Columns * V::kWidth;
  }
}

/// Covers the columns with tiles `Columns` vectors wide, and what is left with narrower ones.
template <Lanes V, int Columns, int Rows, class Product, class Part>
MLPFLEET_INLINE void multiply_columns(const Product& product, const TileRows<Product, Rows>& rows,
                                      std::ptrdiff_t column, std::ptrdiff_t end, Part& part) {
  for (; column + Columns * V::kWidth <= end; column += Columns * V::kWidth) {
    multiply_tile<V, Columns>(product, rows, column, part);
  }
  if constexpr (Columns > 1) multiply_columns<V, Columns / 2>(product, rows, column, end, part);
}

/// Few rows take more columns, to keep enough independent sums in flight.
template <Lanes V>
consteval int tile_columns(int rows, int most) {
  int columns = 1;
  while (2 * columns <= most && 2 * columns * rows <= V::kTileRows * V::kTileColumns &&
         (columns < V::kTileColumns || columns * rows < 8)) {
    columns *= 2;
  }
  return columns;
}

template <Lanes V, int Rows, int MostColumns, class Product, class Part>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const Product& __restrict product, int row,
                                                   int begin, int end, Part part) {
  TileRows<Product, Rows> rows;
  MLPFLEET_UNROLL
  for (int r = 0; r < Rows; ++r) {
    rows.factors[r] = opaque(product.factors(row + r));
    rows.places[r] = product.place(row + r);
  }
  multiply_columns<V, tile_columns<V>(Rows, MostColumns)>(product, rows, begin, end, part);
}

/// The columns that take a stretch of the terms together.
template <Lanes V>
inline constexpr int kStripColumns = larger(32, V::kTileColumns* V::kWidth);

/// Computes at most `kPanelRows` rows, and columns [begin, end), which must be whole vectors. The
/// vectors go in blocks that fit the L1 cache, where all the rows' tiles then find them: many
/// columns of few terms, or one tile's columns of a stretch of the terms. If the vectors
/// are one strip of strips.hpp, each stretch fetches the next.
template <Lanes V, int MostColumns = 8, class Product>
MLPFLEET_INLINE void multiply(const Product& product, int rows, int begin, int end,
                              bool is_strip = false) {
  constexpr int kBlockFloats = 4096;
  constexpr int kNarrowestSpan = kStripColumns<V>;
  constexpr int kLongestStretch = 96;
  const int terms = product.terms.count;
  const EvenSplit tiles(rows, V::kTileRows);

  if (terms <= kLongestStretch || tiles.pieces <= 1 || end - begin <= kNarrowestSpan / 2) {
    int span = kNarrowestSpan;
    while (span < end - begin && (tiles.pieces == 1 || 2 * span * terms <= kBlockFloats)) span *= 2;
    for (int column = begin; column < end; column += span) {
      for (int tile = 0; tile < tiles.pieces; ++tile) {
        with_constant<V::kTileRows>(tiles.length(tile), [&](auto height) {
          multiply_rows<V, height.value, MostColumns>(product, tiles.begin(tile), column,
                                                      smaller(column + span, end), AllTerms{});
        });
      }
    }
    return;
  }

  alignas(64) float carried[kPanelRows * kNarrowestSpan];
  const EvenSplit stretches(terms, kLongestStretch);
  constexpr int kTermBytes = kNarrowestSpan * sizeof(float);
  constexpr int kPasses = kNarrowestSpan / (V::kTileColumns * V::kWidth);
  const int step = is_strip ? divide_up(kTermBytes, kPasses * tiles.pieces) : 0;
  const auto* const strip = reinterpret_cast<const char*>(product.vectors + begin);
  for (int column = begin; column < end; column += kNarrowestSpan) {
    for (int piece = 0; piece < stretches.pieces; ++piece) {
      for (int tile = 0; tile < tiles.pieces; ++tile) {
        const Stretch stretch{stretches.begin(piece), stretches.begin(piece + 1),
                              carried + tiles.begin(tile) * kNarrowestSpan,
                              strip + (is_strip ? stretches.begin(piece + 1) * kTermBytes +
                                                      tile * kPasses * stretches.size * step
                                                : 0),
                              step};
        // Of two or more even tiles, none is under half the full height.
        with_constant<V::kTileRows, (V::kTileRows + 1) / 2>(tiles.length(tile), [&](auto height) {
          multiply_rows<V, height.value, MostColumns>(
              product, tiles.begin(tile), column, smaller(column + kNarrowestSpan, end), stretch);
        });
      }
    }
  }
}

}  // namespace mlpfleet::kernels

#pragma once

// A block's tile of a matrix product. Operands pass through a ring of stages in shared memory.
// Asynchronous copies fill the later stages while the first is multiplied, with one barrier to a
// stage. Every sum is one thread's and runs in index order, which is the CPU's order: the depth is
// never split.

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/device.hpp"
#include "kernels/cuda/wide_arguments.hpp"

namespace mlpfleet::kernels::gpu {

MLPFLEET_DEVICE bool is_aligned(const float* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Quad) == 0;
}

/// Touches only the first `count` of the four, at any alignment. The others load as zeros.
MLPFLEET_DEVICE Quad load_some(const float* from, int count) {
  if (count >= 4 && is_aligned(from)) return Quad::load(from);
  Quad values;
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) values[i] = i < count ? from[i] : 0.0F;
  return values;
}

MLPFLEET_DEVICE void store_some(const Quad& values, float* to, int count) {
  if (count >= 4 && is_aligned(to)) return values.store(to);
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) {
    if (i < count) to[i] = values[i];
  }
}

/// Which way an operand's neighbours in memory lie.
enum class Runs : bool { along_depth, along_side };

/// A tile's first entry in an operand, and what is left of the operand's side from there.
struct OperandCorner {
  const float* first;
  std::ptrdiff_t stride;
  int extent;
};

/// Copies one operand's stages from global memory into [term][`Side` + 4]. Terms past the last are
/// neither copied nor added.
///
/// A *line* is a row of the operand in global memory. Lines along the depth are transposed: eight
/// lanes share a 32-byte sector, so a warp covers four lines, and meets 32 different banks.
template <class Tile, int Side, Runs Direction>
class StageLoader {
 public:
  MLPFLEET_DEVICE explicit StageLoader(const OperandCorner& corner)
      : step_(Tile::kDepth * (kAlongDepth ? 1 : corner.stride)),
        line_step_(kLinesAtOnce * corner.stride) {
    const auto [first, stride, extent] = corner;
    MLPFLEET_UNROLL
    for (int i = 0; i < kStarts; ++i) {
      const int line = first_line() + i * kLinesAtOnce;
      const int place = first_place();
      // Past the side's end, a thread copies its last entries again, which needs no predicate.
      starts_[i] = first + (kAlongDepth ? smaller(line, extent - 1) * stride + place
                                        : line * stride + smaller(place, extent - kFloats));
    }
  }

  /// Turns to the next stage, of which `terms` lie inside the operand.
  MLPFLEET_DEVICE void begin(float* stage, int terms) {
    terms_left_ = terms - (kAlongDepth ? first_place() : first_line());
    to_ = stage + offset_of(first_line(), first_place());
  }

  /// Starts share `turn` of `turns` of the stage's copies. They must come in order.
  MLPFLEET_DEVICE void copy_share(int turn, int turns) {
    constexpr int kTermsAtOnce = kAlongDepth ? kRun : kLinesAtOnce;
    constexpr int kPerStart = Tile::kDepth / kTermsAtOnce;
    MLPFLEET_UNROLL
    for (int copy = 0; copy < kStarts * kPerStart; ++copy) {
      if (copy * turns / (kStarts * kPerStart) != turn) continue;
      const int i = copy / kPerStart;
      const int term = copy % kPerStart * kTermsAtOnce;
      copy_if<kFloats>(term < terms_left_,
                       to_ + (kAlongDepth ? offset_of(i * kLinesAtOnce, term) : offset_of(term, 0)),
                       starts_[i] + (kAlongDepth ? term : copy % kPerStart * line_step_));
      if (copy % kPerStart == kPerStart - 1) starts_[i] += step_;
    }
  }

 private:
  static constexpr bool kAlongDepth = Direction == Runs::along_depth;
  static constexpr int kFloats = Tile::kCopiesQuads && !kAlongDepth ? 4 : 1;  ///< In one copy.
  static constexpr int kRun = kAlongDepth ? 8 : Side;  ///< What neighbouring lanes copy of a line.
  static constexpr int kLinesAtOnce = Tile::kThreads * kFloats / kRun;
  static constexpr int kStarts = kAlongDepth ? Side / kLinesAtOnce : 1;

  MLPFLEET_DEVICE static int first_line() { return static_cast<int>(threadIdx.x * kFloats / kRun); }
  MLPFLEET_DEVICE static int first_place() {
    return static_cast<int>(threadIdx.x * kFloats % kRun);
  }
  MLPFLEET_DEVICE static int offset_of(int line, int place) {
    return kAlongDepth ? place * (Side + 4) + line : line * (Side + 4) + place;
  }

  const float* starts_[kStarts];  ///< This thread's first copies of the current stage.
  std::ptrdiff_t step_;
  std::ptrdiff_t line_step_;
  int terms_left_ = 0;
  float* to_ = nullptr;
};

/// One thread's share of a tile, in patches of up to four rows by four columns that are spread
/// evenly over it.
template <class Tile>
struct TileSums {
  static constexpr int kRows = Tile::kThreadRows;
  static constexpr int kPatchRows = smaller(kRows, 4);
  static constexpr int kQuads = Tile::kThreadColumns / 4;
  static constexpr int kWarpsAcross = Tile::kColumns / (32 * kQuads);

  Quad sums[kRows][kQuads];
  float row_sum;  ///< Of the left operand, in row `thread()` of the tile. Unused, it costs nothing.

  // A warp is 4 by 8 patches. Each lane shares its rows with one neighbour and its columns with
  // another, and shared memory then serves a load in two passes in place of four.
  MLPFLEET_DEVICE static int row(int r) {
    const int patch = warp() / kWarpsAcross * 4 + thread() % kWarp / 16 * 2 + thread() % 2;
    return kPatchRows * patch + r % kPatchRows +
           r / kPatchRows * (Tile::kRows * kPatchRows / kRows);
  }
  MLPFLEET_DEVICE static int column(int c) {
    const int patch = warp() % kWarpsAcross * 8 + thread() % 16 / 2;
    return 4 * patch + c * (Tile::kColumns / kQuads);
  }

  /// What this thread needs of one term.
  struct Term {
    Packed<float, kPatchRows> factors[kRows / kPatchRows];
    Quad values[kQuads];
    float of_own_row;

    MLPFLEET_DEVICE static Term load(const float* stage, int index) {
      const float* const left = stage + index * Tile::kLeftStride;
      const float* const right = stage + Tile::kRightOffset + index * Tile::kRightStride;
      Term term;
      MLPFLEET_UNROLL
      for (int r = 0; r < kRows; r += kPatchRows) {
        term.factors[r / kPatchRows] = Packed<float, kPatchRows>::load(left + row(r));
      }
      MLPFLEET_UNROLL
      for (int q = 0; q < kQuads; ++q) term.values[q] = Quad::load(right + column(q));
      term.of_own_row = left[thread() % Tile::kRows];
      return term;
    }
  };

  /// The columns run to and fro, so that each multiply-add shares an operand with the one before,
  /// and needs one register bank less.
  MLPFLEET_DEVICE void add(const Term& term) {
    MLPFLEET_UNROLL
    for (int r = 0; r < kRows; ++r) {
      MLPFLEET_UNROLL
      for (int i = 0; i < 4 * kQuads; ++i) {
        const int c = r % 2 == 0 ? i : 4 * kQuads - 1 - i;
        float& sum = sums[r][c / 4][c % 4];
        sum = fma(Scalar(term.factors[r / kPatchRows][r % kPatchRows]), term.values[c / 4][c % 4],
                  sum)
                  .value;
      }
    }
    row_sum += term.of_own_row;
  }

  MLPFLEET_DEVICE void add(const TileSums& other) {
    MLPFLEET_UNROLL
    for (int i = 0; i < kRows * kQuads; ++i) {
      add_product(sums[i / kQuads][i % kQuads], 1, other.sums[i / kQuads][i % kQuads]);
    }
    row_sum += other.row_sum;
  }

  /// Calls `visit(row, column, sums)` for each group of four.
  template <class Visit>
  MLPFLEET_DEVICE void for_each(Visit visit) {
    MLPFLEET_UNROLL
    for (int r = 0; r < kRows; ++r) {
      MLPFLEET_UNROLL
      for (int c = 0; c < kQuads; ++c) visit(row(r), column(c), sums[r][c]);
    }
  }
};

/// Feeds a tile the terms of two operands, in order.
///
/// A scheduler may have one warp alone, so nothing here may wait: a term is loaded during the one
/// before, across the barrier too, and the copies are spread over a stage's terms.
template <class Tile, Runs LeftRuns, Runs RightRuns>
class TermStream {
 public:
  MLPFLEET_DEVICE TermStream(const OperandCorner& left, const OperandCorner& right, int terms)
      : left_(left), right_(right), terms_(terms) {
    MLPFLEET_ROLLED
    for (int stage = 0; stage < kAhead; ++stage) {
      if (stage > 0) __pipeline_commit();
      begin_copies(stage * Tile::kStageFloats, stage * kDepth);
      left_.copy_share(0, 1);
      right_.copy_share(0, 1);
    }
    wait_for_stage();
    term_ = Term::load(in_shared<float>(), 0);
  }

  /// Adds the terms up to `end`, which is a whole number of stages unless it is the last.
  MLPFLEET_DEVICE void add_until(int end, TileSums<Tile>& tile) {
    MLPFLEET_ROLLED
    for (; done_ + kDepth <= end; done_ += kDepth) {
      begin_copies(vacant_, done_ + kAhead * kDepth);
      MLPFLEET_UNROLL_BY(kDepth)
      for (int next = 1; next <= kDepth; ++next) {
        if (next == kDepth) {
          wait_for_stage();
          vacant_ = stage_;
          stage_ = stage_ == kAhead * Tile::kStageFloats ? 0 : stage_ + Tile::kStageFloats;
        }
        const Term term = term_;
        term_ = Term::load(in_shared<float>() + stage_, next % kDepth);
        left_.copy_share(next - 1, kDepth - 1);
        right_.copy_share(next - 1, kDepth - 1);
        tile.add(term);
      }
    }
    MLPFLEET_ROLLED
    for (int index = 0; index < end - done_; ++index)
      tile.add(Term::load(in_shared<float>() + stage_, index));
  }

 private:
  using Term = typename TileSums<Tile>::Term;
  static constexpr int kDepth = Tile::kDepth;
  static constexpr int kAhead = Tile::kStages - 1;

  MLPFLEET_DEVICE void begin_copies(int stage, int first_term) {
    left_.begin(in_shared<float>() + stage, terms_ - first_term);
    right_.begin(in_shared<float>() + stage + Tile::kRightOffset, terms_ - first_term);
  }

  /// Ends a stage's copies, and waits for the oldest that is under way.
  MLPFLEET_DEVICE static void wait_for_stage() {
    __pipeline_commit();
    __pipeline_wait_prior(kAhead - 1);
    __syncthreads();
  }

  StageLoader<Tile, Tile::kRows, LeftRuns> left_;
  StageLoader<Tile, Tile::kColumns, RightRuns> right_;
  int terms_;
  int done_ = 0;
  int stage_ = 0;  ///< In floats from the start of shared memory, as is the next.
  int vacant_ = kAhead * Tile::kStageFloats;
  Term term_;
};

/// Where this block's tile starts in a result, and what is left of the result from there.
template <class Tile>
struct TileCorner {
  int row;
  int column;
  int rows;
  int columns;

  MLPFLEET_DEVICE TileCorner(int all_rows, int all_columns)
      : row(static_cast<int>(blockIdx.x % divide_up(all_rows, Tile::kRows)) * Tile::kRows),
        column(static_cast<int>(blockIdx.x / divide_up(all_rows, Tile::kRows)) * Tile::kColumns),
        rows(all_rows - row),
        columns(all_columns - column) {}
};

}  // namespace mlpfleet::kernels::gpu

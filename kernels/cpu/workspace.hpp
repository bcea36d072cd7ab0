#pragma once

// The memory that the CPU kernels work on. The backend owns it; these structs only point at it.

#include <cstddef>
#include <cstdint>

#include "kernels/inline.hpp"
#include "kernels/loss.hpp"
#include "kernels/sizes.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels {

/// A layer's rows are taken this many at a time, so that a panel's operands stay in the L2 cache.
inline constexpr int kPanelRows = 48;
/// The most steps by which a dormant weight may fall behind.
inline constexpr int kMaxBacklog = 1024;
/// From this many outputs on, a row of weights spans several cache lines.
inline constexpr int kLongRow = 128;

/// Of any instruction set; see strips.hpp.
inline constexpr int kWidestStrip = 64;

/// Whether a product repays copying its vectors into strips. More of any size never undoes it.
MLPFLEET_INLINE constexpr bool repays_strips(int rows, int terms, int columns) {
  return rows >= 4 * kPanelRows && terms >= 128 && columns >= 128 &&
         std::int64_t{terms} * columns >= 50'000;
}

/// An odd number of cache lines, so that the rows of a column spread over all cache sets.
MLPFLEET_INLINE constexpr int spread_stride(int floats) { return (divide_up(floats, 16) | 1) * 16; }

/// Row i holds the weights that leave input i, so a dead unit's dormant weights are contiguous. Row
/// `inputs` holds the biases. Rows are padded with zeros.
struct Layer {
  int inputs;
  int outputs;
  std::ptrdiff_t stride;
  ParameterRows parameters;
  int* steps_applied;    ///< Per row, how many of the backlog's steps it has had.
  float* gradient_sums;  ///< Laid out as the weights. Only a `Trainer` has them.

  [[nodiscard]] MLPFLEET_INLINE float* row(int input) const {
    return parameters.weights + input * stride;
  }
};

/// The steps since every weight was last up to date.
struct Backlog {
  Update rule;
  int steps = 0;
  float step_sizes[kMaxBacklog];
};

/// Shares work between threads that the backend owns.
struct Team {
  using Callback = void (*)(const void* context, int index, int member);
  /// The task whose context is a function object.
  template <class Body>
  static void call(const void* body, int index, int member) {
    (*static_cast<const Body*>(body))(index, member);
  }

  /// The multiply-adds from which work repays waking them.
  static constexpr std::int64_t kWorthSharing = 1'000'000;

  int size = 1;
  void* threads = nullptr;
  void (*run)(void* threads, int tasks, Callback task, const void* context) = nullptr;
};

/// A network as the kernels see it.
struct LayerStack {
  int layer_count;
  Layer* layers;
  Head head;
  bool skip_dead_units;
};

/// One layer's values on a batch, a row per unit with the samples in the lanes. A training step
/// overwrites them with their deltas. Rows of dead units hold garbage and are never read. For
/// training, a last row of ones stands for the next layer's bias.
struct Units {
  float* values;
  float* highest;  ///< Per unit, its largest value in this batch. Set only if the next layer tries
                   ///< a proof.
  float* lowest;   ///< Likewise, for the network's inputs. Null after a ReLU, where it is 0.
  int* live;       ///< The units that are not 0 on the whole batch, rising; then the row of ones.
  int live_count;
  float* deltas;  ///< For a backward pass that must keep the values. The outputs' are their values.
};

/// Where one term of a product finds its two operands.
struct Term {
  std::ptrdiff_t factor;
  std::ptrdiff_t vector;
};

/// A batch's place in its data set, and its way through the head.
struct BatchRows {
  std::ptrdiff_t stride;   ///< Of every matrix with samples in the lanes.
  std::uint32_t* indices;  ///< [stride]
  float* targets;          ///< [outputs][stride]; labels take the first row.
  float* weights;          ///< [stride]
};

/// The scratch of one pass through a network.
struct Pass {
  BatchRows batch;
  Units* units;  ///< The inputs, then one per layer.
  Term* terms;   ///< [widest]
  bool* fired;   ///< [widest]: whether each computed unit of a layer was above 0 on some sample.
  // These are null unless some layer `repays_strips`.
  float* strips;         ///< [widest][samples, in whole strips]
  float* panel_weights;  ///< [team size][widest][kPanelRows]
};

struct TrainingPass : Pass {
  Team team;
  Backlog* backlog;
  std::ptrdiff_t gradient_stride;  ///< Longer than the widest layer by at least one vector.
  float* gradients;                ///< [team size][kPanelRows][gradient_stride]
  float* transposed;               ///< [batch, padded][gradient_stride, in whole strips]
  std::int32_t* spread_sources;    ///< [widest, padded]
  int* spread_starts;              ///< [vectors in the widest layer]
};

}  // namespace mlpfleet::kernels

#pragma once

// The arguments of the kernels that spread one layer over the whole card. Each serves a group of
// networks of one shape, its *members*, and the grid's y is the member.

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/entry.hpp"
#include "kernels/loss.hpp"
#include "kernels/summation.hpp"
#include "kernels/training_loop.hpp"
#include "kernels/update.hpp"
#include "mlpfleet/operands.hpp"

namespace mlpfleet::kernels::gpu {

/// A matrix for each member.
template <class Float>
struct Stacked {
  Float* data = nullptr;
  std::ptrdiff_t stride = 0;
  std::ptrdiff_t member_stride = 0;

  [[nodiscard]] MLPFLEET_INLINE Float* row(std::ptrdiff_t member, std::ptrdiff_t index) const {
    return data + member * member_stride + index * stride;
  }
  /// Whether rows of this length are whole quads of floats, each on a multiple of 16 bytes.
  [[nodiscard]] bool has_whole_quads(int length) const {
    return (reinterpret_cast<std::uintptr_t>(data) / sizeof(Float) | stride | member_stride |
            length) %
               4 ==
           0;
  }
  template <std::same_as<const Float> Const>
  MLPFLEET_INLINE operator Stacked<Const>() const {
    return {data, stride, member_stride};
  }
};

/// All that changes from one pass to the next. Kernels read it from device memory, so one captured
/// graph serves every step.
struct MemberPass {
  DataView data;
  Step step;
  float* loss_sums;        ///< One for each block of the batch.
  const MemberPass* next;  ///< The member's next pass, if one has been uploaded.
};

struct LayerSize {
  int inputs;
  int outputs;
  int samples;

  [[nodiscard]] MLPFLEET_INLINE std::ptrdiff_t weights() const {
    return std::ptrdiff_t{inputs} * outputs;
  }
  [[nodiscard]] MLPFLEET_INLINE std::ptrdiff_t parameters() const { return weights() + outputs; }
};

/// One layer's parameters in `Shape`'s layout, and the rule that changes them.
struct LayerParameters {
  ParameterRows at = {};
  std::ptrdiff_t member_stride = 0;
  const MemberPass* passes = nullptr;
};

/// outputs = max(floor, weights * inputs + biases)
struct WideForwardProduct {
  LayerSize size;
  Stacked<const float> weights;
  Stacked<const float> biases;
  Stacked<const float> inputs;
  Stacked<float> outputs;
  float floor;

  [[nodiscard]] bool has_whole_quads() const { return inputs.has_whole_quads(size.samples); }
};

/// result = weights' * deltas, zeroed where there are gates and they are not positive.
struct WideInputGradientProduct {
  LayerSize size;
  Stacked<const float> weights;
  Stacked<const float> deltas;
  Stacked<const float> gates;
  Stacked<float> result;

  [[nodiscard]] bool has_whole_quads() const {
    return weights.has_whole_quads(size.inputs) && deltas.has_whole_quads(size.samples);
  }
};

/// deltas * inputs', summed in sequence, and the sums of the deltas' rows. A result whose place is
/// null is not stored.
struct WideWeightGradientProduct {
  LayerSize size;
  Stacked<const float> deltas;
  Stacked<const float> inputs;
  Stacked<float> weight_gradient;
  Stacked<float> bias_gradient;
  /// If not 0, the grid's z is a block of samples, and their gradients are stored this far apart.
  std::ptrdiff_t block_stride = 0;
  /// If given, the finished gradient updates these, and is not stored.
  LayerParameters update = {};

  /// Both operands are transposed, a float at a time.
  [[nodiscard]] static bool has_whole_quads() { return true; }
};

/// A block's tile of results, and each thread's share of it.
template <int Rows, int Columns, int ThreadRows, int ThreadColumns>
struct TileShape {
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  static constexpr int kThreadRows = ThreadRows;
  static constexpr int kThreadColumns = ThreadColumns;
  static constexpr int kThreads = Rows * Columns / (ThreadRows * ThreadColumns);

  /// The terms of one stage. Small tiles take more, as they have less work to hide a load behind.
  static constexpr int kDepth = Rows > 32 ? 16 : 32;
  static constexpr int kStages = 3;
  /// The large tile copies four floats at once wherever it does not transpose, and so needs those
  /// operands' rows to be whole quads on multiples of 16 bytes.
  static constexpr bool kCopiesQuads = Rows > 64;
  /// A stage holds both operands as [term][side], with 4 floats of padding that spread a
  /// transposing copy over the memory banks.
  static constexpr int kLeftStride = Rows + 4;
  static constexpr int kRightStride = Columns + 4;
  static constexpr int kRightOffset = kDepth * kLeftStride;
  static constexpr int kStageFloats = kDepth * (kLeftStride + kRightStride);
  static constexpr int kSharedBytes = kStages * kStageFloats * sizeof(float);
};
using LargeTile = TileShape<128, 64, 8, 8>;
using MediumTile = TileShape<64, 64, 8, 4>;
using SmallTile = TileShape<32, 32, 4, 4>;
/// For a few rows of long sums, as in an output layer, whose time is that of one thread.
using ThinTile = TileShape<8, 32, 1, 4>;

/// A product in tiles, each of which is one block's.
template <class Product, class Tile>
struct Tiled : Product, Tile {
  /// The weights' gradient holds two sets of sums, and so needs more registers.
  static constexpr int kBlocksPerSm = std::same_as<Product, WideWeightGradientProduct> ? 2 : 3;
};

/// The kernels that have a thread, or a warp, for each piece of work.
struct Elementwise {
  static constexpr int kThreads = kSumBlock;
  static constexpr int kBlocksPerSm = 2;
  static constexpr int kSharedBytes = 0;
};

/// A narrow layer's gradient in interleaved sums. A warp takes `kRows` inputs by `kColumns`
/// outputs; the grid's z is the block of samples, and the row of `gradients` that it fills.
struct InterleavedGradient : Elementwise {
  static constexpr int kRows = 4;
  static constexpr int kColumns = 16;
  LayerSize size;
  Stacked<const float> deltas;
  Stacked<const float> inputs;
  const float* ones;  ///< [kSumBlock]
  Stacked<float> gradients;
};

/// Adds up the first `blocks` rows of `gradients`, in order, and updates a layer with the sum.
struct UpdateLayer : Elementwise {
  LayerSize size;
  Stacked<const float> gradients;
  int blocks;
  LayerParameters parameters;
  float* sums = nullptr;  ///< If given, the gradient is added to these in place of an update.
};

/// Puts a network's `MemberPass` in place without an upload, whose source would have to wait.
struct SetPass : Elementwise {
  MemberPass pass;
  MemberPass* to;
};

/// Moves each member on to its next pass.
struct NextPass : Elementwise {
  MemberPass* passes;
  int members;
};

/// Copies the caller's [count][width] into rows, and fills these up to their stride with zeros.
struct LoadRows : Elementwise {
  const float* from;
  int width;
  int count;
  Stacked<float> rows;
};

/// The way back, to the caller's [count][width].
struct StoreRows : Elementwise {
  Stacked<const float> rows;
  int width;
  int count;
  float* to;
};

/// A thread copies `kInputs` of one sample's inputs into the rows.
struct GatherInputs : Elementwise {
  static constexpr int kInputs = 8;
  const MemberPass* passes;
  int inputs;
  int samples;
  Stacked<float> rows;
};

/// Replaces the outputs by the gradient of the mean loss.
struct BatchLoss : Elementwise {
  static constexpr int kSharedBytes = kSumBlock * sizeof(float);
  const MemberPass* passes;
  Head head;
  int samples;
  Stacked<float> outputs;
};

struct Predict : Elementwise {
  Head head;
  bool logarithms;
  int samples;
  Stacked<float> outputs;
  float* results;  ///< [samples][outputs]
};

/// Each unit's share of the penalty.
struct UnitPenalties : Elementwise {
  LayerSize size;
  Stacked<const float> weights;
  const MemberPass* passes;  ///< Their rules hold the penalty.
  Stacked<float> results;
};

// The glue between the products of the cuBLAS baseline.

struct AddBiases : Elementwise {
  LayerSize size;
  Stacked<const float> biases;
  Stacked<float> values;
  float floor;
};

/// A warp passes a row of deltas through its gates, if there are any, and sums it.
struct GateAndSum : Elementwise {
  LayerSize size;
  Stacked<const float> gates;
  Stacked<float> deltas;
  Stacked<float> sums;
};

/// Nothing but multiply-adds, to measure a card's peak.
struct MultiplyAdds : Elementwise {
  static constexpr int kPerRound = 256;
  int rounds;
  float factor;   ///< Below 1.
  float* unused;  ///< The compiler cannot know that nothing is written here.
};

template <class Operation>
struct Single : Elementwise {
  Operation operation;
};

}  // namespace mlpfleet::kernels::gpu

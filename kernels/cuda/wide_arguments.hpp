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
  float* loss_sums;  ///< One for each block of the batch.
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
};

/// result = weights' * deltas, zeroed where there are gates and they are not positive.
struct WideInputGradientProduct {
  LayerSize size;
  Stacked<const float> weights;
  Stacked<const float> deltas;
  Stacked<const float> gates;
  Stacked<float> result;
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
  /// If given, the finished gradient updates these straight from registers.
  LayerParameters update = {};
};

/// A product in square tiles, each of which is one block's.
template <class Product, int Side>
struct Tiled : Product {
  static constexpr int kQuads = Side == 128 ? 2 : 1;  ///< A thread's tile, in fours on a side.
  static constexpr int kThreadsPerSide = Side / (4 * kQuads);
  static constexpr int kThreads = kThreadsPerSide * kThreadsPerSide;
  static constexpr int kBlocksPerSm = 2;
  /// The terms of one stage. Small tiles take more, as they have less work to hide a load behind.
  static constexpr int kDepth = Side == 128 ? 8 : 32;
  static constexpr int kTileStride = Side + 4;
  static constexpr int kSharedBytes = 4 * kDepth * kTileStride * sizeof(float);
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

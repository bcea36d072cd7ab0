// A dense layer's three products, spread over the whole card, with their epilogues fused.

#include "kernels/cuda/parameters.hpp"
#include "kernels/cuda/tiled_product.hpp"

namespace mlpfleet::kernels::gpu {

/// Takes a tile's sums through shared memory to a short loop over rows, whose lanes lie side by
/// side. `load(row, column, count)` fetches what `finish(row, column, count, sums, that)` needs for
/// up to four results, several at a time, so that they share one wait.
template <class Tile, class Load, class Finish>
MLPFLEET_DEVICE void finish_by_rows(TileSums<Tile>& tile, const TileCorner<Tile>& corner, Load load,
                                    Finish finish) {
  constexpr int kStride = Tile::kRightStride;
  constexpr int kRowsAtOnce = 4 * Tile::kThreads / Tile::kColumns;
  constexpr int kTogether = 4;
  static_assert(Tile::kRows * kStride <= Tile::kStages * Tile::kStageFloats);
  float* const results = in_shared<float>();
  __syncthreads();
  // One float at a time: a quad would pin its sums to register banks that suit the products less.
  tile.for_each([&](int row, int column, const Quad& sums) {
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i)
      static_cast<volatile float*>(results)[row * kStride + column + i] = sums[i];
  });
  __syncthreads();

  const int column = thread() % (Tile::kColumns / 4) * 4;
  const int rows = smaller(corner.rows, Tile::kRows);
  MLPFLEET_ROLLED
  for (int first = thread() / (Tile::kColumns / 4); first < rows;
       first += kTogether * kRowsAtOnce) {
    const auto row = [&](int i) { return first + i * kRowsAtOnce; };
    const auto count = [&](int i) { return row(i) < rows ? corner.columns - column : 0; };
    decltype(load(0, 0, 0)) loaded[kTogether];
    MLPFLEET_UNROLL
    for (int i = 0; i < kTogether; ++i)
      loaded[i] = load(corner.row + row(i), corner.column + column, count(i));
    MLPFLEET_UNROLL
    for (int i = 0; i < kTogether; ++i) {
      if (count(i) <= 0) break;
      finish(corner.row + row(i), corner.column + column, count(i),
             Quad::load(results + row(i) * kStride + column), loaded[i]);
    }
  }
}

template <class Tile>
MLPFLEET_DEVICE void run(const Tiled<WideForwardProduct, Tile>& product) {
  const TileCorner<Tile> corner(product.size.outputs, product.size.samples);
  const float* const biases = product.biases.row(member(), 0) + corner.row;
  TileSums<Tile> tile = {};
  tile.for_each([&](int row, int /*column*/, Quad& sums) {
    sums = broadcast(row < corner.rows ? biases[row] : 0.0F);
  });
  TermStream<Tile, Runs::along_depth, Runs::along_side>(
      {product.weights.row(member(), corner.row), product.weights.stride, corner.rows},
      {product.inputs.row(member(), 0) + corner.column, product.inputs.stride, corner.columns},
      product.size.inputs)
      .add_until(product.size.inputs, tile);
  finish_by_rows(
      tile, corner, [&](int /*row*/, int /*column*/, int /*count*/) { return product.floor; },
      [&](int row, int column, int count, const Quad& sums, float floor) {
        store_some(at_least(floor, sums), product.outputs.row(member(), row) + column, count);
      });
}

template <class Tile>
MLPFLEET_DEVICE void run(const Tiled<WideInputGradientProduct, Tile>& product) {
  const TileCorner<Tile> corner(product.size.inputs, product.size.samples);
  TileSums<Tile> tile = {};
  TermStream<Tile, Runs::along_side, Runs::along_side>(
      {product.weights.row(member(), 0) + corner.row, product.weights.stride, corner.rows},
      {product.deltas.row(member(), 0) + corner.column, product.deltas.stride, corner.columns},
      product.size.outputs)
      .add_until(product.size.outputs, tile);
  finish_by_rows(
      tile, corner,
      [&](int row, int column, int count) {
        if (product.gates.data == nullptr) return broadcast(1);
        return load_some(product.gates.row(member(), row) + column, count);
      },
      [&](int row, int column, int count, const Quad& sums, const Quad& gates) {
        store_some(gated(gates, sums), product.result.row(member(), row) + column, count);
      });
}

/// Up to four neighbouring parameters with their moments.
struct ParameterQuad : ParameterRun<4> {
  MLPFLEET_DEVICE static ParameterQuad load(const ParameterRows& at, int count) {
    return {{load_some(at.weights, count), load_some(at.first_moment, count),
             load_some(at.second_moment, count)}};
  }
  MLPFLEET_DEVICE void store(const ParameterRows& at, int count) const {
    store_some(weights, at.weights, count);
    store_some(firsts, at.first_moment, count);
    store_some(seconds, at.second_moment, count);
  }
};

/// Sums each block of samples from 0, and adds the blocks up in order.
template <class Tile>
MLPFLEET_DEVICE TileSums<Tile> sum_gradients(const WideWeightGradientProduct& product,
                                             const TileCorner<Tile>& corner, int first,
                                             int samples) {
  static_assert(kSumBlock % Tile::kDepth == 0 && Tile::kRows <= Tile::kThreads);
  TileSums<Tile> total = {};
  TermStream<Tile, Runs::along_depth, Runs::along_depth> terms(
      {product.deltas.row(member(), corner.row) + first, product.deltas.stride, corner.rows},
      {product.inputs.row(member(), corner.column) + first, product.inputs.stride, corner.columns},
      samples);
  MLPFLEET_ROLLED
  for (int done = 0; done < samples; done += kSumBlock) {
    TileSums<Tile> block = {};
    terms.add_until(smaller(done + kSumBlock, samples), block);
    total.add(block);
  }
  return total;
}

template <class Tile>
MLPFLEET_DEVICE void run(const Tiled<WideWeightGradientProduct, Tile>& product) {
  const LayerSize& size = product.size;
  const TileCorner<Tile> corner(size.outputs, size.inputs);
  const int first = static_cast<int>(blockIdx.z) * kSumBlock;
  const std::ptrdiff_t shift = blockIdx.z * product.block_stride;
  TileSums<Tile> tile = sum_gradients(
      product, corner, first,
      product.block_stride == 0 ? size.samples : smaller(kSumBlock, size.samples - first));

  const LayerParameters& layer = product.update;
  const bool updates = layer.passes != nullptr;
  const Update rule = updates ? layer.passes[member()].step.update : Update{};
  const ParameterRows parameters = layer.at + member() * layer.member_stride;
  if (product.bias_gradient.data != nullptr && corner.column == 0 &&
      thread() < smaller(Tile::kRows, corner.rows)) {
    const int unit = corner.row + thread();
    if (updates) {
      Parameter bias = Parameter::load(parameters + (size.weights() + unit));
      bias.update(tile.row_sum, rule.for_biases());
      bias.store(parameters + (size.weights() + unit));
    } else {
      product.bias_gradient.row(member(), 0)[shift + unit] = tile.row_sum;
    }
  }
  if (product.weight_gradient.data == nullptr) return;
  const auto at = [&](int row, int column) {
    return parameters + (std::ptrdiff_t{row} * size.inputs + column);
  };
  finish_by_rows(
      tile, corner,
      [&](int row, int column, int count) {
        return updates ? ParameterQuad::load(at(row, column), count) : ParameterQuad{};
      },
      [&](int row, int column, int count, const Quad& sums, ParameterQuad& loaded) {
        if (!updates)
          return store_some(sums, product.weight_gradient.row(member(), row) + shift + column,
                            count);
        loaded.update(sums, rule);
        loaded.store(at(row, column), count);
      });
}

template Kernel<Tiled<WideForwardProduct, ThinTile>> kernel_for();
template Kernel<Tiled<WideForwardProduct, SmallTile>> kernel_for();
template Kernel<Tiled<WideForwardProduct, MediumTile>> kernel_for();
template Kernel<Tiled<WideForwardProduct, LargeTile>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, ThinTile>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, SmallTile>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, MediumTile>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, LargeTile>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, ThinTile>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, SmallTile>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, MediumTile>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, LargeTile>> kernel_for();

}  // namespace mlpfleet::kernels::gpu

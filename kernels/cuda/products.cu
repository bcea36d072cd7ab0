// A dense layer's three products, spread over the whole card, with their epilogues fused.

#include "kernels/cuda/tiled_product.hpp"

namespace mlpfleet::kernels::gpu {

template <int Side>
MLPFLEET_DEVICE void run(const Tiled<WideForwardProduct, Side>& product) {
  using Tiling = Tiled<WideForwardProduct, Side>;
  const TileCorner<Side> corner(product.size.outputs, product.size.samples);
  const float* const biases = product.biases.row(member(), 0) + corner.row;
  TileSums<Tiling> tile;
  tile.start([&](int row) { return row < corner.rows ? biases[row] : 0.0F; });
  tile.add(StageLoader<Tiling, Runs::along_depth>(product.weights.row(member(), corner.row),
                                                  product.weights.stride, corner.rows),
           StageLoader<Tiling, Runs::along_side>(product.inputs.row(member(), 0) + corner.column,
                                                 product.inputs.stride, corner.columns),
           product.size.inputs, [](const float*) {});
  tile.for_each(corner.rows, corner.columns, [&](int row, int column, int count, Quad sums) {
    float* const to = product.outputs.row(member(), corner.row + row) + corner.column + column;
    store_some(at_least(product.floor, sums), to, count);
  });
}

template <int Side>
MLPFLEET_DEVICE void run(const Tiled<WideInputGradientProduct, Side>& product) {
  using Tiling = Tiled<WideInputGradientProduct, Side>;
  using Loader = StageLoader<Tiling, Runs::along_side>;
  const TileCorner<Side> corner(product.size.inputs, product.size.samples);
  TileSums<Tiling> tile;
  tile.start([](int) { return 0.0F; });
  tile.add(
      Loader(product.weights.row(member(), 0) + corner.row, product.weights.stride, corner.rows),
      Loader(product.deltas.row(member(), 0) + corner.column, product.deltas.stride,
             corner.columns),
      product.size.outputs, [](const float*) {});
  tile.for_each(corner.rows, corner.columns, [&](int row, int column, int count, Quad sums) {
    row += corner.row;
    column += corner.column;
    if (product.gates.data != nullptr) {
      sums = gated(load_some(product.gates.row(member(), row) + column, count), sums);
    }
    store_some(sums, product.result.row(member(), row) + column, count);
  });
}

/// Ends a block of samples for up to four neighbouring gradients: adds what earlier blocks left at
/// `stored`, and either leaves the sum there or updates the parameters at `offset` with it.
inline MLPFLEET_DEVICE_CALL void finish_gradients(const LayerParameters& layer, Quad sums,
                                                  float* stored, std::ptrdiff_t offset, int count,
                                                  bool adds, bool updates, bool are_biases) {
  if (adds) {
    const Quad earlier = load_some(in_global(stored), count);
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) sums[i] = earlier[i] + sums[i];
  }
  if (!updates) return store_some(sums, in_global(stored), count);

  Update rule = in_global(layer.passes)[member()].step.update;
  if (are_biases) rule = rule.for_biases();
  const ParameterRows at = layer.at + (member() * layer.member_stride + offset);
  Quad weights = load_some(in_global(at.weights), count);
  Quad firsts = load_some(in_global(at.first_moment), count);
  Quad seconds = load_some(in_global(at.second_moment), count);
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) {
    Parameter parameter{weights[i], {firsts[i], seconds[i]}};
    parameter.update(sums[i], rule);
    weights[i] = parameter.weight.value;
    firsts[i] = parameter.moments.first.value;
    seconds[i] = parameter.moments.second.value;
  }
  store_some(weights, in_global(at.weights), count);
  store_some(firsts, in_global(at.first_moment), count);
  store_some(seconds, in_global(at.second_moment), count);
}

template <int Side>
MLPFLEET_DEVICE void run(const Tiled<WideWeightGradientProduct, Side>& product) {
  using Tiling = Tiled<WideWeightGradientProduct, Side>;
  using Loader = StageLoader<Tiling, Runs::along_depth>;
  const LayerSize& size = product.size;
  const TileCorner<Side> corner(size.outputs, size.inputs);
  const bool sums_a_bias = product.bias_gradient.data != nullptr && corner.column == 0 &&
                           thread() < smaller(Side, corner.rows);
  const int begin = static_cast<int>(blockIdx.z) * kSumBlock;
  const int end = product.block_stride == 0 ? size.samples : begin + 1;
  const std::ptrdiff_t shift = blockIdx.z * product.block_stride;

  for (int first = begin; first < end; first += kSumBlock) {
    if (first > begin) __syncthreads();
    TileSums<Tiling> tile;
    tile.start([](int) { return 0.0F; });
    float bias_sum = 0;
    tile.add(Loader(product.deltas.row(member(), corner.row) + first, product.deltas.stride,
                    corner.rows),
             Loader(product.inputs.row(member(), corner.column) + first, product.inputs.stride,
                    corner.columns),
             smaller(kSumBlock, size.samples - first), [&](const float* deltas) {
               if (!sums_a_bias) return;
               for (int term = 0; term < Tiling::kDepth; ++term) {
                 bias_sum += deltas[term * Tiling::kTileStride + thread()];
               }
             });

    const bool updates = product.update.passes != nullptr && first + kSumBlock >= end;
    if (sums_a_bias) {
      const int unit = corner.row + thread();
      finish_gradients(product.update, broadcast(bias_sum),
                       product.bias_gradient.row(member(), 0) + shift + unit, size.weights() + unit,
                       1, first > begin, updates, true);
    }
    if (product.weight_gradient.data == nullptr) continue;
    tile.for_each(corner.rows, corner.columns, [&](int row, int column, int count, Quad sums) {
      row += corner.row;
      column += corner.column;
      finish_gradients(
          product.update, sums, product.weight_gradient.row(member(), row) + shift + column,
          std::ptrdiff_t{row} * size.inputs + column, count, first > begin, updates, false);
    });
  }
}

template Kernel<Tiled<WideForwardProduct, 32>> kernel_for();
template Kernel<Tiled<WideForwardProduct, 64>> kernel_for();
template Kernel<Tiled<WideForwardProduct, 128>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, 32>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, 64>> kernel_for();
template Kernel<Tiled<WideInputGradientProduct, 128>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, 32>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, 64>> kernel_for();
template Kernel<Tiled<WideWeightGradientProduct, 128>> kernel_for();

}  // namespace mlpfleet::kernels::gpu

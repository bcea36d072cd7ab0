#include "backends/cuda/products.hpp"

#include <vector>

#include "kernels/summation.hpp"

namespace mlpfleet::backends::gpu {
namespace {

using kernels::divide_up;
using kernels::kSumBlock;

class OwnProducts final : public Products {
 public:
  OwnProducts(const Stream& stream, DeviceArena& arena, int tile_rows)
      : stream_(stream),
        ones_(arena.copy_of(std::vector(kSumBlock, 1.0F).data(), kSumBlock)),
        tile_rows_(tile_rows) {}

  void forward(const LayerPass& layer) const override {
    const kernels::gpu::WideForwardProduct product{layer.size,   layer.weights(), layer.biases(),
                                                   layer.inputs, layer.outputs,   layer.floor()};
    launch_tiled(stream_, product, layer.size.outputs, layer.size.samples, {1, layer.members},
                 tile_rows_);
  }

  void backward(const LayerPass& layer, const LayerGradients& gradients) const override {
    const LayerSize& size = layer.size;
    if (gradients.input_deltas.data != nullptr) {
      const kernels::gpu::WideInputGradientProduct product{
          size, layer.weights(), gradients.deltas, gradients.input_gates, gradients.input_deltas};
      launch_tiled(stream_, product, size.inputs, size.samples, {1, layer.members}, tile_rows_);
    }
    if (gradients.use == kernels::GradientUse::none) return;
    if (kernels::sums_in_sequence(size.inputs, size.outputs, layer.real_samples)) {
      update_in_sequence(layer, gradients);
    } else {
      update_interleaved(layer, gradients);
    }
  }

 private:
  void update_in_sequence(const LayerPass& layer, const LayerGradients& gradients) const {
    const LayerSize& size = layer.size;
    const Stacked<float>& scratch = gradients.parameters;
    const unsigned rows = gradient_rows(size);
    kernels::gpu::WideWeightGradientProduct product{
        size,
        gradients.deltas,
        layer.inputs,
        {scratch.data, size.inputs, scratch.member_stride},
        {scratch.data + size.weights(), 0, scratch.member_stride}};
    const bool is_fused = rows == 1 && gradients.use == kernels::GradientUse::update;
    if (rows > 1) product.block_stride = scratch.stride;
    if (is_fused) product.update = layer.parameters;
    launch_tiled(stream_, product, size.outputs, size.inputs, {1, layer.members, rows}, tile_rows_);
    if (!is_fused) launch_update(stream_, layer, gradients, static_cast<int>(rows));
  }

  void update_interleaved(const LayerPass& layer, const LayerGradients& gradients) const {
    using Kernel = kernels::gpu::InterleavedGradient;
    const LayerSize& size = layer.size;
    const int rows = gradient_rows(size);
    const std::size_t tiles = std::size_t{1} * divide_up(size.inputs + 1, Kernel::kRows) *
                              divide_up(size.outputs, Kernel::kColumns);
    stream_.launch(Kernel{{}, size, gradients.deltas, layer.inputs, ones_, gradients.parameters},
                   dim3(blocks_for<Kernel>(tiles, kernels::gpu::kWarp), layer.members, rows));
    launch_update(stream_, layer, gradients, rows);
  }

  const Stream& stream_;
  const float* ones_;
  int tile_rows_;
};

}  // namespace

int gradient_rows(const LayerSize& size) {
  constexpr std::ptrdiff_t kFillsACard = 1 << 20;
  const bool is_large = size.weights() >= kFillsACard &&
                        kernels::sums_in_sequence(size.inputs, size.outputs, size.samples);
  return is_large ? 1 : divide_up(size.samples, kSumBlock);
}

void launch_update(const Stream& stream, const LayerPass& layer, const LayerGradients& gradients,
                   int rows) {
  using Kernel = kernels::gpu::UpdateLayer;
  stream.launch(
      Kernel{{}, layer.size, gradients.parameters, rows, layer.parameters, gradients.sums},
      {blocks_for<Kernel>(layer.size.parameters()), layer.members});
}

void load_rows(const Stream& stream, const float* from, int width, int count,
               const Stacked<float>& rows) {
  using Kernel = kernels::gpu::LoadRows;
  stream.launch(Kernel{{}, from, width, count, rows}, blocks_for<Kernel>(width * rows.stride));
}

ProductsMaker own_products(int tile_rows) {
  return [tile_rows](const Stream& stream, DeviceArena& arena) {
    return std::make_unique<OwnProducts>(stream, arena, tile_rows);
  };
}

}  // namespace mlpfleet::backends::gpu

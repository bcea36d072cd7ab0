#pragma once

// A layer's arithmetic for a group of networks: all that the wide path and the cuBLAS baseline do
// not share.

#include <algorithm>
#include <functional>
#include <memory>

#include "backends/cuda/card.hpp"
#include "kernels/backward_plan.hpp"
#include "kernels/cuda/wide_arguments.hpp"
#include "kernels/sizes.hpp"

namespace mlpfleet::backends::gpu {

using kernels::gpu::LayerSize;
using kernels::gpu::Stacked;

/// Rows are padded to whole warps with repeats of the last sample, whose gradients are 0.
struct LayerPass {
  LayerSize size;  ///< Counts the padding.
  int real_samples;
  unsigned members;
  bool is_hidden;
  kernels::gpu::LayerParameters parameters;
  Stacked<float> inputs;
  Stacked<float> outputs;

  [[nodiscard]] Stacked<float> weights() const {
    return {parameters.at.weights, size.inputs, parameters.member_stride};
  }
  [[nodiscard]] Stacked<float> biases() const {
    return {parameters.at.weights + size.weights(), 0, parameters.member_stride};
  }
  [[nodiscard]] float floor() const { return is_hidden ? 0.0F : -kUnbounded; }
};

struct LayerGradients {
  Stacked<float> deltas;        ///< At the outputs, as the layer above or the loss left them.
  Stacked<float> input_deltas;  ///< Null if they are not wanted.
  Stacked<float> input_gates;   ///< Null for the first layer, whose inputs come from no ReLU.
  Stacked<float> parameters;    ///< Scratch: `gradient_rows` rows in `Shape`'s layout.
  kernels::GradientUse use = kernels::GradientUse::update;
  float* sums = nullptr;  ///< Where they accumulate, for a group of one.
};

/// A small layer has too few tiles to fill a card, so each block of samples gets its own.
int gradient_rows(const LayerSize& size);

/// Only enqueues work on its stream, so that it can be captured.
class Products {
 public:
  virtual ~Products() = default;
  virtual void forward(const LayerPass& layer) const = 0;
  /// Takes the gradient back to the inputs, and then uses the parameters' own.
  virtual void backward(const LayerPass& layer, const LayerGradients& gradients) const = 0;
};

/// The arena and the stream outlive the products.
using ProductsMaker = std::function<std::unique_ptr<Products>(const Stream&, DeviceArena&)>;

ProductsMaker own_products(int tile_side);
ProductsMaker cublas_products();

/// Launches a product of `rows` by `columns` results for each of `copies` (y and z of the grid),
/// in the largest tiles that still give every multiprocessor one, unless `side` is given.
template <class Product>
void launch_tiled(const Stream& stream, const Product& product, int rows, int columns, dim3 copies,
                  int side) {
  const auto tiles = [&](int of) {
    return std::size_t{1} * kernels::divide_up(rows, of) * kernels::divide_up(columns, of);
  };
  const auto fills_card = [&](int of) {
    // Tiles come in powers of two, and multiprocessors in numbers like 132.
    const std::size_t nearly_all = stream.card().properties().multiProcessorCount * 7 / 8;
    return std::min(rows, columns) > of / 2 && tiles(of) * copies.y * copies.z >= nearly_all;
  };
  if (side == 0) side = fills_card(128) ? 128 : fills_card(64) ? 64 : 32;
  const dim3 grid(static_cast<unsigned>(tiles(side)), copies.y, copies.z);
  if (side == 128) return stream.launch(kernels::gpu::Tiled<Product, 128>{product}, grid);
  if (side == 64) return stream.launch(kernels::gpu::Tiled<Product, 64>{product}, grid);
  stream.launch(kernels::gpu::Tiled<Product, 32>{product}, grid);
}

/// Adds up `rows` rows of the parameters' gradients, and updates the layer or adds to its sums.
void launch_update(const Stream& stream, const LayerPass& layer, const LayerGradients& gradients,
                   int rows);

/// From [count][width] into a row for each unit, filled up to its stride with zeros.
void load_rows(const Stream& stream, const float* from, int width, int count,
               const Stacked<float>& rows);

}  // namespace mlpfleet::backends::gpu

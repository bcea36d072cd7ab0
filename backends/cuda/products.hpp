#pragma once

// A layer's arithmetic for a group of networks: all that the wide path and the cuBLAS baseline do
// not share.

#include <algorithm>
#include <cmath>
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

ProductsMaker own_products(int tile_rows);
ProductsMaker cublas_products();

/// Launches a product of `rows` by `columns` results for each of `copies` (y and z of the grid), in
/// the tiles that should finish first. `tile_rows` asks for others, where they can serve.
template <class Product>
void launch_tiled(const Stream& stream, const Product& product, int rows, int columns, dim3 copies,
                  int tile_rows) {
  using namespace kernels::gpu;
  const auto tiles = [&]<class Tile>(Tile) {
    return std::size_t{1} * kernels::divide_up(rows, Tile::kRows) *
           kernels::divide_up(columns, Tile::kColumns);
  };
  // The busiest multiprocessor's cycles for a term. `alone` is a block's by itself, and
  // `crowded` each block's among several. Both are estimates from a simulation.
  const auto time = [&]<class Tile>(Tile tile, double alone, double crowded) {
    if (Tile::kCopiesQuads && !product.has_whole_quads()) return HUGE_VAL;
    if (tile_rows == Tile::kRows) return 0.0;
    const auto all = static_cast<double>(tiles(tile) * copies.y * copies.z);
    return std::max(alone,
                    crowded * std::ceil(all / stream.card().properties().multiProcessorCount));
  };
  const auto launch = [&]<class Tile>(Tile tile) {
    stream.launch(Tiled<Product, Tile>{product},
                  dim3(static_cast<unsigned>(tiles(tile)), copies.y, copies.z));
  };
  const double times[] = {time(LargeTile{}, 88, 80), time(MediumTile{}, 52, 46),
                          time(SmallTile{}, 30, 14), time(ThinTile{}, 12, 8)};
  const auto best = std::ranges::min_element(times) - times;
  if (best == 0) return launch(LargeTile{});
  if (best == 1) return launch(MediumTile{});
  best == 2 ? launch(SmallTile{}) : launch(ThinTile{});
}

/// Adds up `rows` rows of the parameters' gradients, and updates the layer or adds to its sums.
void launch_update(const Stream& stream, const LayerPass& layer, const LayerGradients& gradients,
                   int rows);

/// From [count][width] into a row for each unit, filled up to its stride with zeros.
void load_rows(const Stream& stream, const float* from, int width, int count,
               const Stacked<float>& rows);

}  // namespace mlpfleet::backends::gpu

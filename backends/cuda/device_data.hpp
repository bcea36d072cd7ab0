#pragma once

#include <vector>

#include "backends/cuda/card.hpp"
#include "backends/sample_weights.hpp"
#include "kernels/loss.hpp"
#include "mlpfleet/shape.hpp"

namespace mlpfleet::backends::gpu {

/// The copy's weights have a mean of 1.
inline DataView copy_to_device(DeviceArena& arena, const Shape& shape, const DataView& data) {
  std::vector<float> weights;
  return {data.size, arena.copy_of(data.inputs, data.size * shape.inputs()),
          arena.copy_of(data.labels, data.size),
          arena.copy_of(data.targets, data.size * shape.targets()),
          arena.copy_of(with_unit_weights(data, weights).weights, data.size)};
}

inline kernels::Head head_on_device(DeviceArena& arena, const Shape& shape) {
  return kernels::head_of(shape, arena.copy_of(shape.quantiles.data(), shape.quantiles.size()));
}

}  // namespace mlpfleet::backends::gpu

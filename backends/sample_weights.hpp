#pragma once

#include <numeric>
#include <vector>

#include "mlpfleet/training.hpp"

namespace mlpfleet::backends {

/// The data with its weights scaled to a mean of 1, in `room`, which grows if it must. The kernels
/// divide by the number of samples, so a batch's gradient is then an unbiased estimate of the
/// weighted mean's, however small the batch.
inline DataView with_unit_weights(DataView data, std::vector<float>& room) {
  if (data.weights == nullptr || data.size == 0) return data;
  const double mean = data.mean_weight > 0
                          ? data.mean_weight
                          : std::accumulate(data.weights, data.weights + data.size, 0.0) /
                                static_cast<double>(data.size);
  room.resize(data.size);
  for (std::size_t i = 0; i < data.size; ++i) room[i] = static_cast<float>(data.weights[i] / mean);
  data.weights = room.data();
  return data;
}

}  // namespace mlpfleet::backends

#pragma once

// The two ends of a pass, with a thread to each sample.

#include <cstddef>
#include <cstdint>

#include "kernels/batch.hpp"
#include "kernels/cuda/device.hpp"
#include "kernels/loss.hpp"
#include "kernels/summation.hpp"

namespace mlpfleet::kernels::gpu {

/// Columns past the batch's end repeat its last sample: they stay finite and wake no unit.
MLPFLEET_DEVICE std::size_t sample_in(const Batch& batch, int column) {
  return batch.order(batch.first + smaller(column, batch.count - 1));
}

/// One sample as loss.hpp wants it. `place(k)` points at its output k, which the result replaces.
template <class Place>
struct SampleRows {
  Place place;
  const float* targets = nullptr;  ///< Null if it has a label.
  float label = 0;

  [[nodiscard]] MLPFLEET_DEVICE Scalar output(int k) const { return *place(k); }
  [[nodiscard]] MLPFLEET_DEVICE Scalar result(int k) const { return *place(k); }
  MLPFLEET_DEVICE void set_result(int k, Scalar value) const { *place(k) = value.value; }
  [[nodiscard]] MLPFLEET_DEVICE Scalar target(int k) const {
    return targets == nullptr ? one_hot(Scalar(label), k) : Scalar(targets[k]);
  }
};

/// Starts to bring what `column_loss` will read into the L2 cache.
MLPFLEET_DEVICE void prefetch_targets(const Head& head, const DataView& data, std::size_t sample) {
  data.labels != nullptr ? prefetch(data.labels + sample)
                         : prefetch(data.targets + sample * head.targets());
  if (data.weights != nullptr) prefetch(data.weights + sample);
}

/// Replaces a column's outputs by the gradient of the batch's mean loss, and returns its own loss.
/// The weights of `data` multiply both, and so must have a mean of 1.
template <class Place>
MLPFLEET_DEVICE float column_loss(const Head& head, const DataView& data, const Batch& batch,
                                  int column, Place place) {
  const std::size_t sample = sample_in(batch, column);
  SampleRows<Place> rows{place};
  if (data.labels != nullptr) {
    rows.label = static_cast<float>(data.labels[sample]);
  } else {
    rows.targets = data.targets + sample * head.targets();
  }
  const float weight = data.weights == nullptr ? 1.0F : data.weights[sample];
  const float scale = column < batch.count ? 1.0F / static_cast<float>(batch.count) : 0.0F;
  return weight * loss_and_gradient(head, rows, Scalar(weight * scale)).value;
}

/// The sum of one block of losses, for every lane of the warp that calls it.
MLPFLEET_DEVICE float sum_of_block(const float* losses, int count) {
  float part = 0;
  MLPFLEET_UNROLL_BY(4)
  for (int i = lane() % kPartialSums; i < count; i += kPartialSums) part += losses[i];
  return across_lanes<kPartialSums>(part, [](float a, float b) { return a + b; });
}

/// A unit's share of the penalty. Its weights lie `stride` apart.
MLPFLEET_DEVICE float unit_penalty(const float* weights, int inputs, std::ptrdiff_t stride,
                                   float bias, const PenaltySum& terms) {
  Scalar sum = 0.0F;
  for (int input = 0; input < inputs; ++input) {
    sum = terms.add_weight(sum, Scalar(weights[input * stride]));
  }
  return terms.add_bias(sum, Scalar(bias)).value;
}

}  // namespace mlpfleet::kernels::gpu

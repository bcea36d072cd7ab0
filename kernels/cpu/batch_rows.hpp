#pragma once

// The two ends of a pass: samples from the caller's rows into the lanes, and the last layer's
// values into losses or predictions.

#include <cstddef>
#include <cstdint>

#include "kernels/batch.hpp"
#include "kernels/cpu/transpose.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/loss.hpp"
#include "kernels/summation.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

/// Lanes past the batch's end repeat its last sample: they stay finite and wake no unit.
template <Lanes V>
void list_samples(const Batch& batch, std::uint32_t* __restrict indices) {
  constexpr int kGroup = 16;  // A fixed count lets the compiler vectorise.
  const Shuffle order = batch.order;
  for (int group = 0; group < batch.count; group += kGroup) {
    const std::uint32_t first = batch.first + group;
    std::uint32_t* const to = indices + group;
    if (order.is_identity()) {
      for (std::uint32_t i = 0; i < kGroup; ++i) to[i] = first + i;
    } else {
      for (std::uint32_t i = 0; i < kGroup; ++i) to[i] = order.mixed(first + i);
      for (int i = 0; i < smaller(kGroup, batch.count - group); ++i)
        to[i] = order.into_range(to[i]);
    }
  }
  for (int i = batch.count; i % V::kWidth != 0; ++i) indices[i] = indices[batch.count - 1];
}

template <Lanes V>
void gather_columns(const float* samples, int columns, const BatchRows& rows, int count,
                    float* to) {
  const auto sample = [=, indices = rows.indices](int i) {
    return samples + static_cast<std::size_t>(indices[i]) * columns;
  };
  transpose<V>(sample, round_up(count, V::kWidth), columns, to, rows.stride);
}

/// Fills `inputs` as [input][sample], and the targets and weights if the data has any.
template <Lanes V>
void load_batch(const DataView& data, const Batch& batch, int input_count, const Head& head,
                const BatchRows& rows, float* inputs) {
  list_samples<V>(batch, rows.indices);
  gather_columns<V>(data.inputs, input_count, rows, batch.count, inputs);
  if (data.labels != nullptr) {
    for (int i = 0; i < round_up(batch.count, V::kWidth); ++i) {
      rows.targets[i] = static_cast<float>(data.labels[rows.indices[i]]);
    }
  } else if (data.targets != nullptr) {
    gather_columns<V>(data.targets, head.targets(), rows, batch.count, rows.targets);
  }
  if (data.weights != nullptr) gather_columns<V>(data.weights, 1, rows, batch.count, rows.weights);
}

/// One vector of samples, as loss.hpp wants it. Results replace the outputs.
template <Lanes V>
struct OutputRows {
  float* outputs;
  std::ptrdiff_t stride;
  const float* targets = nullptr;
  bool labelled = false;

  [[nodiscard]] MLPFLEET_INLINE V output(int k) const { return V::load(outputs + k * stride); }
  [[nodiscard]] MLPFLEET_INLINE V result(int k) const { return output(k); }
  MLPFLEET_INLINE void set_result(int k, V value) const { value.store(outputs + k * stride); }
  [[nodiscard]] MLPFLEET_INLINE V target(int k) const {
    return labelled ? one_hot(V::load(targets), k) : V::load(targets + k * stride);
  }
};

inline constexpr float kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// Replaces the outputs by the gradient of the mean loss, and returns the sum of the losses. The
/// weights of `data` multiply both, and so must have a mean of 1.
template <Lanes V>
float batch_loss(const Head& head, const BatchRows& rows, const DataView& data, int count,
                 float* outputs) {
  const V scale = 1.0F / static_cast<float>(count);
  float total = 0;
  for (int block = 0; block < count; block += kSumBlock) {
    float parts[kPartialSums] = {};
    for (int first = block; first < smaller(block + kSumBlock, count); first += V::kWidth) {
      const V is_real = V(static_cast<float>(count - first)) - V::load(kLaneNumbers);
      const OutputRows<V> vector{outputs + first, rows.stride, rows.targets + first,
                                 data.labels != nullptr};
      const V weight = data.weights == nullptr ? 1.0F : V::load(rows.weights + first);
      const V loss = weight * loss_and_gradient(head, vector, if_positive(is_real, weight * scale));
      float* const part = parts + first % kPartialSums;
      (V::load(part) + if_positive(is_real, loss)).store(part);
    }
    total += fold(parts);
  }
  return total;
}

/// Turns the outputs into predictions, and writes them to `to` as [sample][output].
template <Lanes V>
void store_predictions(const Head& head, std::ptrdiff_t stride, bool logarithms, int count,
                       float* outputs, float* to) {
  for (int first = 0; first < count; first += V::kWidth) {
    predictions<V>(head, OutputRows<V>{outputs + first, stride}, logarithms);
  }
  transpose<V>(StridedRows{outputs, stride}, head.outputs, count, to, head.outputs);
}

}  // namespace mlpfleet::kernels

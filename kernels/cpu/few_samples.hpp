#pragma once

// Prediction for a few samples, which would leave most lanes empty. Here the units take the lanes
// and a sample is a row. The sums keep their order, so the bits are the same.

#include <cstddef>

#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::kernels {

template <Lanes V>
struct FewSamplesProduct : WholeVectors<V> {
  TermList terms;
  const float* vectors;
  const float* inputs;
  std::ptrdiff_t input_stride;
  const float* starts;
  std::ptrdiff_t start_stride;
  float* outputs;
  std::ptrdiff_t stride;
  float floor;

  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const {
    return inputs + row * input_stride;
  }
  MLPFLEET_INLINE static int place(int row) { return row; }
  [[nodiscard]] MLPFLEET_INLINE V start(int row, std::ptrdiff_t column) const {
    return V::load(starts + row * start_stride + column);
  }
  MLPFLEET_INLINE void finish(int row, std::ptrdiff_t column, V sum) const {
    max(V(floor), sum).store(outputs + row * stride + column);
  }
};

/// Lists the inputs that are not 0 in some sample. After a ReLU that halves the weights to read.
template <Lanes V>
MLPFLEET_INLINE int list_nonzero(const Layer& layer, const float* inputs, std::ptrdiff_t stride,
                                 int samples, Term* terms) {
  int count = 0;
  for (int first = 0; first < layer.inputs; first += V::kWidth) {
    const int width = layer.inputs - first;
    V magnitude = 0.0F;
    for (int sample = 0; sample < samples; ++sample) {
      magnitude = magnitude + abs(V::load_first(inputs + sample * stride + first, width));
    }
    for (unsigned lanes = lanes_above_zero(magnitude); lanes != 0; lanes &= lanes - 1) {
      const int input = first + __builtin_ctz(lanes);
      terms[count++] = {input, input * layer.stride};
    }
  }
  return count;
}

/// With more samples than fill the lanes, this still wins while reading long rows of weights in
/// order matters more than the arithmetic.
template <Lanes V>
MLPFLEET_INLINE bool are_few(const LayerStack& stack, int samples) {
  constexpr int kFew = 5;
  constexpr int kFewForLongRows = 24;
  if (samples <= kFew && 2 * samples <= V::kWidth) return true;
  return samples <= kFewForLongRows && stack.layers[stack.layer_count - 1].inputs >= 2 * kLongRow;
}

/// Leaves the last layer's values in its `Units`, as the usual forward pass does.
template <Lanes V>
void forward_few(const LayerStack& stack, const Pass& pass, const float* inputs, int samples) {
  // Wide rows are read a few at a time from end to end, which the hardware prefetches well. With
  // more samples, longer sums matter more than fewer streams.
  const int streams = samples == 1 ? 8 : 16;

  std::ptrdiff_t input_stride = stack.layers[0].inputs;
  for (int index = 0; index < stack.layer_count; ++index) {
    const Layer& layer = stack.layers[index];
    // The buffers alternate, so this one is never where the last layer's values must end up.
    float* const outputs = pass.units[index].values;
    int count = layer.inputs;
    if (stack.skip_dead_units && layer.outputs > kLongRow / 2) {
      count = list_nonzero<V>(layer, inputs, input_stride, samples, pass.terms);
    } else {
      for (int input = 0; input < count; ++input) pass.terms[input] = {input, input * layer.stride};
    }
    const int chunk = layer.outputs >= kLongRow ? streams : layer.inputs;
    for (int first = 0; first == 0 || first < count; first += chunk) {
      const bool ends_in_relu = first + chunk >= count && index + 1 < stack.layer_count;
      const FewSamplesProduct<V> product{
          .terms = {pass.terms + first, smaller(chunk, count - first)},
          .vectors = layer.row(0),
          .inputs = inputs,
          .input_stride = input_stride,
          .starts = first == 0 ? layer.row(layer.inputs) : outputs,
          .start_stride = first == 0 ? 0 : layer.stride,
          .outputs = outputs,
          .stride = layer.stride,
          .floor = ends_in_relu ? 0.0F : -kUnbounded};
      multiply<V>(product, samples, 0, round_up(layer.outputs, V::kWidth));
    }
    inputs = outputs;
    input_stride = layer.stride;
  }
  float* const values = pass.units[stack.layer_count].values;
  for (int k = 0; k < stack.head.outputs; ++k) {
    for (int lane = 0; lane < round_up(samples, V::kWidth); ++lane) {
      values[k * pass.batch.stride + lane] = inputs[smaller(lane, samples - 1) * input_stride + k];
    }
  }
}

}  // namespace mlpfleet::kernels

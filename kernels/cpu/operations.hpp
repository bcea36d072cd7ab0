#pragma once

// The single operations on the caller's buffers, made of the fused step's tiles. Those buffers have
// no padding, so the last vector of a row is masked.

#include <cstddef>

#include "kernels/cpu/product.hpp"
#include "kernels/cpu/transpose.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/loss.hpp"
#include "kernels/summation.hpp"
#include "mlpfleet/operands.hpp"

namespace mlpfleet::kernels {

/// result = max(floor, bias + factors * vectors), then zeroed where `gate` is not positive, or
/// added to what `result` held.
struct PlainProduct {
  TermRange terms;
  const float* factor_rows;
  std::ptrdiff_t factor_stride;
  const float* vectors;
  Matrix result;
  const float* bias = nullptr;
  float floor = -kUnbounded;
  ConstMatrix gate = {};
  bool accumulate = false;
};

/// `Masked` covers the last, partial vector of each row.
template <Lanes V, bool Masked>
struct PlainTiles : PlainProduct {
  int first_row;

  MLPFLEET_INLINE V load(const float* from) const {
    return Masked ? V::load_first(from, result.columns % V::kWidth) : V::load(from);
  }
  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const {
    return factor_rows + (first_row + row) * factor_stride;
  }
  [[nodiscard]] MLPFLEET_INLINE int place(int row) const { return first_row + row; }
  [[nodiscard]] MLPFLEET_INLINE V start(int row, std::ptrdiff_t /*column*/) const {
    return bias == nullptr ? 0.0F : bias[row];
  }
  MLPFLEET_INLINE void finish(int row, std::ptrdiff_t column, V sum) const {
    float* const to = result.data + row * result.stride + column;
    V value = max(V(floor), sum);
    if (gate.data != nullptr)
      value = if_positive(load(gate.data + row * gate.stride + column), value);
    if (accumulate) value = load(to) + value;
    Masked ? value.store_first(to, result.columns % V::kWidth) : value.store(to);
  }
};

template <Lanes V>
[[gnu::noinline]] void multiply_plain(const PlainProduct& product) {
  const int whole = product.result.columns / V::kWidth * V::kWidth;
  for (int row = 0; row < product.result.rows; row += kPanelRows) {
    const int rows = smaller(kPanelRows, product.result.rows - row);
    multiply<V, V::kTileColumns>(PlainTiles<V, false>{product, row}, rows, 0, whole);
    if (whole < product.result.columns) {
      multiply<V, 1>(PlainTiles<V, true>{product, row}, rows, whole, whole + V::kWidth);
    }
  }
}

template <Lanes V>
void dense_forward(const DenseForward& op) {
  multiply_plain<V>({.terms = {{1, op.inputs.stride}, op.inputs.rows},
                     .factor_rows = op.weights.data,
                     .factor_stride = op.weights.stride,
                     .vectors = op.inputs.data,
                     .result = op.outputs,
                     .bias = op.bias,
                     .floor = op.relu ? 0.0F : -kUnbounded});
}

/// The inputs pass through a transposed panel on the stack. A last input of ones gives the bias.
template <Lanes V>
void parameter_gradients(const DenseBackward& op) {
  constexpr int kPanelWidth = V::kTileColumns * V::kWidth;
  alignas(64) float panel[kSumBlock * kPanelWidth];
  const int outputs = op.weights.rows;
  for (int block = 0; block < op.inputs.columns; block += kSumBlock) {
    const int samples = smaller(kSumBlock, op.inputs.columns - block);
    PlainProduct product{.terms = {{1, kPanelWidth}, samples},
                         .factor_rows = op.output_gradient.data + block,
                         .factor_stride = op.output_gradient.stride,
                         .vectors = panel,
                         .result = {op.bias_gradient, outputs, 1, 1},
                         .accumulate = block > 0};
    if (op.bias_gradient != nullptr) {
      for (int sample = 0; sample < samples; ++sample) panel[sample * kPanelWidth] = 1;
      multiply_plain<V>(product);
    }
    if (op.weight_gradient.data == nullptr) continue;
    for (int input = 0; input < op.inputs.rows; input += kPanelWidth) {
      const int width = smaller(kPanelWidth, op.inputs.rows - input);
      transpose<V>(StridedRows{op.inputs.data + input * op.inputs.stride + block, op.inputs.stride},
                   width, samples, panel, kPanelWidth);
      product.result = {op.weight_gradient.data + input, outputs, width, op.weight_gradient.stride};
      multiply_plain<V>(product);
    }
  }
}

template <Lanes V>
void dense_backward(const DenseBackward& op) {
  parameter_gradients<V>(op);
  if (op.input_gradient.data == nullptr) return;
  multiply_plain<V>({.terms = {{op.weights.stride, op.output_gradient.stride}, op.weights.rows},
                     .factor_rows = op.weights.data,
                     .factor_stride = 1,
                     .vectors = op.output_gradient.data,
                     .result = op.input_gradient,
                     .gate = op.relu_inputs ? op.inputs : ConstMatrix{}});
}

template <Lanes V>
struct CallerRows {
  const SoftmaxCrossEntropy& op;
  int first;
  int count;
  V labels;

  [[nodiscard]] MLPFLEET_INLINE V load(const auto& matrix, int k) const {
    const float* const from = matrix.data + k * matrix.stride + first;
    return count == V::kWidth ? V::load(from) : V::load_first(from, count);
  }
  [[nodiscard]] MLPFLEET_INLINE V output(int k) const { return load(op.logits, k); }
  [[nodiscard]] MLPFLEET_INLINE V result(int k) const { return load(op.gradient, k); }
  [[nodiscard]] MLPFLEET_INLINE V target(int k) const {
    return op.labels != nullptr ? one_hot(labels, k) : load(op.targets, k);
  }
  MLPFLEET_INLINE void set_result(int k, V value) const {
    value.store_first(op.gradient.data + k * op.gradient.stride + first, count);
  }
};

template <Lanes V>
void softmax_cross_entropy(const SoftmaxCrossEntropy& op) {
  const int samples = op.logits.columns;
  const V scale = 1.0F / static_cast<float>(samples);
  for (int first = 0; first < samples; first += V::kWidth) {
    const int count = smaller(V::kWidth, samples - first);
    float labels[V::kWidth] = {};
    if (op.labels != nullptr) {
      for (int i = 0; i < count; ++i) labels[i] = static_cast<float>(op.labels[first + i]);
    }
    const CallerRows<V> rows{op, first, count, V::load(labels)};
    softmax_cross_entropy(rows, op.logits.rows, scale).store_first(op.losses + first, count);
  }
}

}  // namespace mlpfleet::kernels

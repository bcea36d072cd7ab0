#pragma once

// The single operations. They work on the caller's buffers at any alignment, touch nothing outside
// them, and neither allocate nor start threads. Outputs must not overlap inputs.

#include <cstddef>
#include <cstdint>

namespace mlpfleet {

/// A row-major matrix whose rows start `stride` floats apart. Activations have a row per unit and a
/// column per sample; weights have a row per output unit.
template <class Float>
struct MatrixView {
  Float* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::ptrdiff_t stride = 0;
};
using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

/// outputs = weights * inputs + bias, followed by ReLU if asked.
struct DenseForward {
  ConstMatrix weights;          ///< [out][in]
  const float* bias = nullptr;  ///< [out]
  ConstMatrix inputs;           ///< [in][samples]
  Matrix outputs;               ///< [out][samples]
  bool relu = true;
};

/// The gradients of a fully connected layer, given the gradient at its outputs before any ReLU.
/// A gradient whose place is null is not computed.
struct DenseBackward {
  ConstMatrix weights;             ///< [out][in]
  ConstMatrix inputs;              ///< [in][samples]
  ConstMatrix output_gradient;     ///< [out][samples]
  Matrix weight_gradient;          ///< [out][in]
  float* bias_gradient = nullptr;  ///< [out]
  Matrix input_gradient;           ///< [in][samples]
  bool relu_inputs = true;         ///< The inputs came from a ReLU: pass the gradient through it.
};

/// Each sample's loss, and the gradient of their mean. Give either `labels` or `targets`.
struct SoftmaxCrossEntropy {
  ConstMatrix logits;                    ///< [classes][samples]
  const std::int32_t* labels = nullptr;  ///< [samples]
  ConstMatrix targets;                   ///< [classes][samples], probabilities
  float* losses = nullptr;               ///< [samples]
  Matrix gradient;                       ///< [classes][samples]
};

/// The coefficients of one Adam step: w -= step_size * m / (sqrt(v) + epsilon). The bias
/// correction is folded into them, so one kernel serves Keras's and PyTorch's conventions.
struct AdamStep {
  float step_size = 0;  ///< It must be set: 0 is refused.
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-7F;
  float l1 = 0;  ///< l1 * sign(w) joins the gradient.
  float l2 = 0;  ///< So does l2 * w.
};

struct AdamUpdate {
  std::size_t size = 0;
  float* weights = nullptr;
  const float* gradient = nullptr;
  float* first_moment = nullptr;
  float* second_moment = nullptr;
  AdamStep step;
};

}  // namespace mlpfleet

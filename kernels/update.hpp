#pragma once

// How a parameter changes in one step: the L1 term, Adam or SGD, and the clamp.

#include <cstddef>

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"
#include "kernels/loss.hpp"
#include "mlpfleet/operands.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

/// One step's rule. Within a training only `step.step_size` varies.
struct Update {
  AdamStep step;
  Optimizer optimizer = Optimizer::adam;
  bool l1_on_biases = false;
  float bound = kUnbounded;

  [[nodiscard]] MLPFLEET_INLINE Update for_biases() const {
    Update rule = *this;
    if (!l1_on_biases) rule.step.l1 = 0;
    return rule;
  }
  [[nodiscard]] MLPFLEET_INLINE bool is_plain_adam() const {
    return optimizer == Optimizer::adam && bound == kUnbounded;
  }
};

/// Parameters with their Adam moments, in one layout.
struct ParameterRows {
  float* weights;
  float* first_moment;
  float* second_moment;

  MLPFLEET_INLINE ParameterRows operator+(std::ptrdiff_t offset) const {
    return {weights + offset, first_moment + offset, second_moment + offset};
  }
};

template <Lanes V>
struct Moments {
  V first;
  V second;
};

/// l1 * sign(weight), with sign(0) = 0.
template <Lanes V>
MLPFLEET_INLINE V l1_gradient(V weight, float l1) {
  return if_positive(abs(weight), with_sign_of(V(l1), weight));
}

template <Lanes V>
MLPFLEET_INLINE V next_second_moment(V second, V gradient, const AdamStep& step) {
  return fma(V(step.beta2), second, V(1 - step.beta2) * (gradient * gradient));
}

/// 1 / (sqrt(v) + epsilon). Adam multiplies by this, so it can be reused while v stays the same.
template <Lanes V>
MLPFLEET_INLINE V adam_gain(V second, const AdamStep& step) {
  return V(1.0F) / (sqrt(second) + V(step.epsilon));
}

/// The first half of `adam_update`.
template <Lanes V>
MLPFLEET_INLINE void adam_observe(V weight, V gradient, Moments<V>& moments, const AdamStep& step) {
  gradient = gradient + l1_gradient(weight, step.l1);
  moments.first = fma(V(step.beta1), moments.first, V(1 - step.beta1) * gradient);
  moments.second = next_second_moment(moments.second, gradient, step);
}

/// The second half.
template <Lanes V>
MLPFLEET_INLINE V adam_move(V weight, V first, V gain, const AdamStep& step) {
  return fnma(V(step.step_size) * gain, first, weight);
}

/// One Adam update of a vector of weights. Epsilon joins the uncorrected root, as in Keras;
/// `AdamStep` folds the bias correction into its coefficients.
template <Lanes V>
MLPFLEET_INLINE V adam_update(V weight, V gradient, Moments<V>& moments, const AdamStep& step) {
  adam_observe(weight, gradient, moments, step);
  return adam_move(weight, moments.first, adam_gain(moments.second, step), step);
}

template <Lanes V>
MLPFLEET_INLINE V updated(V weight, V gradient, Moments<V>& moments, const Update& rule) {
  if (rule.optimizer == Optimizer::adam) {
    weight = adam_update(weight, gradient, moments, rule.step);
  } else {
    weight = fnma(V(rule.step.step_size), gradient + l1_gradient(weight, rule.step.l1), weight);
  }
  if (rule.bound == kUnbounded) return weight;
  // Zero times an infinite weight is a NaN, so the clamp cannot hide an overflow.
  return fma(V(0.0F), weight, clamp_magnitude(weight, rule.bound));
}

// A weight that leaves a dead unit is *dormant*: its gradient is +-l1 alone, so its second moment
// runs into a fixed point. From then on it has *settled*, and its steps need no root or division,
// for as long as it does not land on exactly 0.

/// Zero in the lanes that have settled.
template <Lanes V>
MLPFLEET_INLINE V second_moment_drift(V weight, V second, const AdamStep& step) {
  return abs(next_second_moment(second, l1_gradient(weight, step.l1), step) - second);
}

/// `adam_update`, bit for bit, of a dormant weight that is not 0, given this step's gain.
template <Lanes V>
MLPFLEET_INLINE V dormant_update(V weight, V& first, V gain, const AdamStep& step) {
  first = fma(V(step.beta1), first, with_sign_of(V((1 - step.beta1) * step.l1), weight));
  return adam_move(weight, first, gain, step);
}

}  // namespace mlpfleet::kernels

#pragma once

// How a parameter changes in one step: the penalty, Adam or SGD, and the clamp.

#include <cstddef>

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"
#include "kernels/loss.hpp"
#include "kernels/penalty.hpp"
#include "mlpfleet/operands.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

/// As in `AdamStep`. Plain gradient descent uses the step size and the penalty alone.
struct StepCoefficients {
  float step_size = 0;
  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
  Penalty penalty;
};

MLPFLEET_INLINE StepCoefficients coefficients_of(const AdamStep& step) {
  return {step.step_size, step.beta1, step.beta2, step.epsilon, {step.l1, step.l2}};
}

/// One step's rule. Within a training only `step.step_size` varies.
struct Update {
  StepCoefficients step;
  Optimizer optimizer = Optimizer::adam;
  bool l1_on_biases = false;
  float bound = kUnbounded;

  [[nodiscard]] MLPFLEET_INLINE Update for_biases() const {
    Update rule = *this;
    rule.step.penalty = {l1_on_biases ? step.penalty.l1 : 0};
    return rule;
  }
  [[nodiscard]] MLPFLEET_INLINE PenaltySum penalty_sum() const {
    return {step.penalty, l1_on_biases};
  }
  [[nodiscard]] MLPFLEET_INLINE bool is_plain_adam() const {
    return optimizer == Optimizer::adam && bound == kUnbounded;
  }
  /// Whether `dormant_update` may stand in for `updated`.
  [[nodiscard]] MLPFLEET_INLINE bool has_dormant_shortcut() const {
    return is_plain_adam() && step.penalty.has_constant_pull();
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

template <Lanes V>
MLPFLEET_INLINE V next_second_moment(V second, V gradient, const StepCoefficients& step) {
  return fma(V(step.beta2), second, V(1 - step.beta2) * (gradient * gradient));
}

/// 1 / (sqrt(v) + epsilon). Adam multiplies by this, so it can be reused while v stays the same.
template <Lanes V>
MLPFLEET_INLINE V adam_gain(V second, const StepCoefficients& step) {
  return V(1.0F) / (sqrt(second) + V(step.epsilon));
}

/// The first half of `adam_update`.
template <Lanes V>
MLPFLEET_INLINE void adam_observe(V weight, V gradient, Moments<V>& moments,
                                  const StepCoefficients& step) {
  gradient = gradient + step.penalty.gradient(weight);
  moments.first = fma(V(step.beta1), moments.first, V(1 - step.beta1) * gradient);
  moments.second = next_second_moment(moments.second, gradient, step);
}

/// The second half.
template <Lanes V>
MLPFLEET_INLINE V adam_move(V weight, V first, V gain, const StepCoefficients& step) {
  return fnma(V(step.step_size) * gain, first, weight);
}

/// One Adam update of a vector of weights. Epsilon joins the uncorrected root, as in Keras;
/// `StepCoefficients` folds the bias correction into its coefficients.
template <Lanes V>
MLPFLEET_INLINE V adam_update(V weight, V gradient, Moments<V>& moments,
                              const StepCoefficients& step) {
  adam_observe(weight, gradient, moments, step);
  return adam_move(weight, moments.first, adam_gain(moments.second, step), step);
}

template <Lanes V>
MLPFLEET_INLINE V updated(V weight, V gradient, Moments<V>& moments, const Update& rule) {
  if (rule.optimizer == Optimizer::adam) {
    weight = adam_update(weight, gradient, moments, rule.step);
  } else {
    weight = fnma(V(rule.step.step_size), gradient + rule.step.penalty.gradient(weight), weight);
  }
  if (rule.bound == kUnbounded) return weight;
  // Zero times an infinite weight is a NaN, so the clamp cannot hide an overflow.
  return fma(V(0.0F), weight, clamp_magnitude(weight, rule.bound));
}

// A weight that leaves a dead unit is *dormant*: its gradient is the penalty's alone. Under a
// constant pull its second moment runs into a fixed point. From then on it has *settled*, and its
// steps need no root or division, for as long as it does not land on exactly 0.

/// Zero in the lanes that have settled.
template <Lanes V>
MLPFLEET_INLINE V second_moment_drift(V weight, V second, const StepCoefficients& step) {
  return abs(next_second_moment(second, step.penalty.gradient(weight), step) - second);
}

/// `adam_update`, bit for bit, of a dormant weight that is not 0, given this step's gain.
template <Lanes V>
MLPFLEET_INLINE V dormant_update(V weight, V& first, V gain, const StepCoefficients& step) {
  first =
      fma(V(step.beta1), first, with_sign_of(V((1 - step.beta1) * step.penalty.pull()), weight));
  return adam_move(weight, first, gain, step);
}

}  // namespace mlpfleet::kernels

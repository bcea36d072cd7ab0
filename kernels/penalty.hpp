#pragma once

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

/// What the objective adds to the loss: the sum of l1 |w| + l2 w^2 / 2.
struct Penalty {
  /// Whether a weight's gradient depends on that weight alone. Only then can the steps of a dormant
  /// weight wait, and be taken later without its neighbours.
  static constexpr bool kStepsCanWait = true;

  float l1 = 0;
  float l2 = 0;

  /// With sign(0) = 0.
  template <Lanes V>
  [[nodiscard]] MLPFLEET_INLINE V gradient(V weight) const {
    const V of_l1 = if_positive(abs(weight), with_sign_of(V(l1), weight));
    return l2 == 0 ? of_l1 : fma(V(l2), weight, of_l1);
  }

  /// Whether the gradient has one size, `pull`, at every weight but 0. Steps that have waited then
  /// take a shorter way, on which Adam's second moment does not depend on the weight.
  [[nodiscard]] MLPFLEET_INLINE bool has_constant_pull() const { return l2 == 0; }
  [[nodiscard]] MLPFLEET_INLINE float pull() const { return l1; }
};

/// The penalty's value as one sum over the parameters. An L1 term alone is factored out of it.
struct PenaltySum {
  float factor;
  float linear;
  float quadratic;
  float of_biases;

  MLPFLEET_INLINE PenaltySum(const Penalty& penalty, bool l1_on_biases)
      : factor(penalty.l2 == 0 ? penalty.l1 : 1),
        linear(penalty.l2 == 0 ? 1 : penalty.l1),
        quadratic(penalty.l2 / 2),
        of_biases(l1_on_biases ? linear : 0) {}

  template <Lanes V>
  [[nodiscard]] MLPFLEET_INLINE V add_weight(V sum, V weight) const {
    return fma(abs(weight), fma(V(quadratic), abs(weight), V(linear)), sum);
  }
  /// An unpenalised bias is still multiplied in, by 0, so that the sum shows one that is not
  /// finite.
  template <Lanes V>
  [[nodiscard]] MLPFLEET_INLINE V add_bias(V sum, V bias) const {
    return fma(abs(bias), V(of_biases), sum);
  }
  [[nodiscard]] MLPFLEET_INLINE float value(float sum) const { return factor * sum; }
};

}  // namespace mlpfleet::kernels

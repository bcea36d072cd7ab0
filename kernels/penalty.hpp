#pragma once

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

/// What the objective adds to the loss: l1 times the sum of |w|.
struct Penalty {
  /// Whether a weight's gradient depends on that weight alone. Only then can the steps of a dormant
  /// weight wait, and be taken later without its neighbours.
  static constexpr bool kStepsCanWait = true;

  float l1 = 0;

  /// With sign(0) = 0.
  template <Lanes V>
  [[nodiscard]] MLPFLEET_INLINE V gradient(V weight) const {
    return if_positive(abs(weight), with_sign_of(V(l1), weight));
  }
  /// Given the sum of the penalised parameters' magnitudes.
  [[nodiscard]] MLPFLEET_INLINE float value(float magnitude) const { return l1 * magnitude; }

  /// Whether the gradient has one size, `pull`, at every weight but 0. Steps that have waited then
  /// take a shorter way, on which Adam's second moment does not depend on the weight.
  [[nodiscard]] MLPFLEET_INLINE static bool has_constant_pull() { return true; }
  [[nodiscard]] MLPFLEET_INLINE float pull() const { return l1; }
};

}  // namespace mlpfleet::kernels

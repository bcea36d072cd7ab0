#pragma once

#include <cstdint>

#include "kernels/inline.hpp"

namespace mlpfleet::kernels {

/// What becomes of the parameters' gradients.
enum class GradientUse : std::uint8_t {
  none,        ///< They are not computed.
  accumulate,  ///< They are added to sums, for a later update.
  update,      ///< They update the parameters at once, and are never stored.
};

/// The parts of a backward pass to run. A unit's *delta* is the gradient at its value before the
/// ReLU. The default is a training step.
struct BackwardPlan {
  bool hidden_deltas = true;  ///< Otherwise the last backward pass has left them.
  bool input_gradient = false;
  GradientUse parameters = GradientUse::update;

  [[nodiscard]] MLPFLEET_INLINE bool passes_through(int layer) const {
    return layer == 0 ? input_gradient : hidden_deltas;
  }
  /// Whether nothing is needed again, so that deltas may overwrite the values.
  [[nodiscard]] MLPFLEET_INLINE bool is_whole_step() const {
    return hidden_deltas && parameters == GradientUse::update;
  }
};

}  // namespace mlpfleet::kernels

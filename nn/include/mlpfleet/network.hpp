#pragma once

#include <cstdint>
#include <vector>

#include "mlpfleet/export.h"
#include "mlpfleet/shape.hpp"

namespace mlpfleet {

struct Network {
  Shape shape;
  std::vector<float> parameters;  ///< In `Shape`'s layout.

  bool operator==(const Network&) const = default;
};

enum class Initialisation : std::uint8_t {
  /// Keras's He-normal weights for hidden layers, Glorot-uniform ones for the output layer, and
  /// zero biases. The network starts as a large random function.
  he,
  pytorch,  ///< Weights and biases uniform within 1 / sqrt(the layer's inputs) of 0.
  /// Starts as a nearly constant function, which suits small and noisy data. Parameters are
  /// uniform within sqrt(6 / the layer's inputs) of 0, but the first layer's weights within half
  /// of that, the output layer's within an eighth, and its biases are 0.
  quiet,
};
inline constexpr const char* kInitialisationNames[] = {"he", "pytorch", "quiet"};

/// A seed gives the same bits on every machine.
MLPFLEET_API Network initialise(const Shape& shape, std::uint64_t seed,
                                Initialisation initialisation = Initialisation::he);

}  // namespace mlpfleet

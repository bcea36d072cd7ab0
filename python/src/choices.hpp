#pragma once

#include <string_view>

#include "mlpfleet/network.hpp"

namespace mlpfleet::python {

inline Loss loss_named(std::string_view name) {
  return static_cast<Loss>(choose("loss", kLossNames, name));
}

inline Initialisation initialisation_named(std::string_view name) {
  return static_cast<Initialisation>(choose("initialisation", kInitialisationNames, name));
}

}  // namespace mlpfleet::python

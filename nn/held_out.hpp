#pragma once

#include <span>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/evaluation.hpp"

namespace mlpfleet::nn {

/// Adds to `evaluation` the mean predictions on `data` of networks with these parameters.
void evaluate_mean(const Backend& backend, const Shape& shape,
                   std::span<const std::span<const float>> networks, const DataView& data,
                   Evaluation& evaluation);

}  // namespace mlpfleet::nn

#pragma once

// Ramps let a network bend sharply along one input, as a tree does.

#include <cstddef>
#include <span>
#include <vector>

#include "mlpfleet/model.hpp"

namespace mlpfleet::nn {

/// For rows of scaled inputs: each input itself, but for its far ends, and ramps between its
/// quantiles. A constant input gets none.
std::vector<Ramp> choose_ramps(std::span<const float> inputs, std::size_t width);

/// From rows of `width` inputs to rows with a feature for each ramp.
void apply_ramps(std::span<const Ramp> ramps, std::span<const float> inputs, std::size_t width,
                 float* features);

}  // namespace mlpfleet::nn

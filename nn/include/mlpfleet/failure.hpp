#pragma once

// When a training has failed. Studies, `fit` and `train` all go by these two rules.

#include <string>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/export.h"

namespace mlpfleet {

/// A network has *collapsed* if no output varies by more than this from sample to sample.
inline constexpr double kCollapsedRange = 1e-3;

/// The weighted mean loss of the best prediction that ignores the inputs.
MLPFLEET_API double constant_prediction_loss(const Shape& shape, const DataView& data);

/// A network has *diverged* if a loss or a parameter is not finite, or if its validation loss is
/// over twice `constant_loss`. A constant that has no loss is no yardstick.
MLPFLEET_API bool has_diverged(const FitResult& result, double constant_loss);

/// For people: what went wrong in a training that diverged, and what to try.
MLPFLEET_API std::string describe_divergence(const FitResult& result);

}  // namespace mlpfleet

#pragma once

#include "mlpfleet/backend.hpp"

namespace mlpfleet::nn {

/// Applies the rules of failure.hpp to a finished job: sets `cut_short` and `collapsed`, and may
/// turn the reason for stopping into `diverged`. Returns the best constant's loss on the validation
/// data, or without any on the training data.
///
/// Validation rows from another time or place may be far off without any fault in the training. If
/// they may differ so, a sound training loss clears the network.
double judge(const Backend& backend, const Job& job, FitResult& result,
             bool validation_may_differ = false);

}  // namespace mlpfleet::nn

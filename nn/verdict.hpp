#pragma once

#include "mlpfleet/backend.hpp"

namespace mlpfleet::nn {

/// Applies the rules of failure.hpp to a finished job: sets `cut_short` and `collapsed`, and may
/// turn the reason for stopping into `diverged`. Returns the best constant's loss on the validation
/// data, or without any on the training data.
double judge(const Backend& backend, const Job& job, FitResult& result);

}  // namespace mlpfleet::nn

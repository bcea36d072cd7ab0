#pragma once

#include "mlpfleet/backend.hpp"

namespace mlpfleet::nn {

/// Applies the rules of failure.hpp to a finished job: sets `cut_short` and `collapsed`, and may
/// turn the reason for stopping into `diverged`.
void judge(const Backend& backend, const Job& job, FitResult& result);

}  // namespace mlpfleet::nn

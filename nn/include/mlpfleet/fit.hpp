#pragma once

// Training on data exactly as it is given. For data in its own units, see train.hpp.

#include <stop_token>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/export.h"
#include "mlpfleet/network.hpp"

namespace mlpfleet {

/// Checks every job, trains them as one fleet, longest first, and returns the results in the order
/// of the jobs. Look at `stop_reason` and `collapsed`, which follow failure.hpp. After a stop
/// request, jobs that did not finish have no parameters and the reason `running`.
MLPFLEET_API std::vector<FitResult> fit(const Backend& backend, std::vector<Job> jobs,
                                        std::stop_token stop = {});

MLPFLEET_API FitResult fit(const Backend& backend, Job job, std::stop_token stop = {});

}  // namespace mlpfleet

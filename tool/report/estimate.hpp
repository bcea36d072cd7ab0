#pragma once

#include <stop_token>
#include <vector>

#include "sim/study/runner.hpp"

namespace mlpfleet::tool {

/// What one network takes while all threads are busy.
struct TimeRange {
  double least = 0;  ///< If it stops early, and the penalty kills most of its units.
  double most = 0;
};

/// For each of the plan's cells. Times each variant's smallest cells, for a few seconds in all.
std::vector<TimeRange> estimate_seconds(const sim::Plan& plan, const Backend& backend,
                                        const std::stop_token& stop = {});

/// The peak of host memory, with one network in training on each thread.
double estimate_bytes(const sim::Plan& plan, int threads);

}  // namespace mlpfleet::tool

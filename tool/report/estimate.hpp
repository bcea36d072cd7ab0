#pragma once

#include <stop_token>
#include <vector>

#include "sim/study/runner.hpp"

namespace mlpfleet::tool {

/// What one network takes while all threads are busy.
struct TimeRange {
  double sparse = 0;  ///< If a sample costs no more than in the smaller network that was timed.
  double dense = 0;   ///< If its cost grows with the network's dense arithmetic.
};

/// For each of the plan's cells. Times each variant's smallest cells, for a few seconds in all.
std::vector<TimeRange> estimate_seconds(const sim::Plan& plan, const Backend& backend,
                                        const std::stop_token& stop = {});

/// The peak of host memory, with one network in training on each thread.
double estimate_bytes(const sim::Plan& plan, int threads);

}  // namespace mlpfleet::tool

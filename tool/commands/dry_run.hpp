#pragma once

#include <stop_token>

#include "sim/study/schedule.hpp"
#include "tool/cluster/ranks.hpp"

namespace mlpfleet::tool {

/// Prints what `study` would compute, and its likely time and memory. Writes no file.
/// `skips` is whether the backend was asked to skip dead units.
void print_dry_run(const Assignment& assignment, sim::Shard shard, bool skips,
                   const std::stop_token& stop);

}  // namespace mlpfleet::tool

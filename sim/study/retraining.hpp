#pragma once

// Retraining gives a replication one more network for as long as its best training loss is too far
// above the lowest of its cell. That lowest only falls, so every network added is one that any
// other order of work would add too: interrupted, extended and merged studies all end alike.

#include <span>
#include <vector>

#include "sim/study/plan.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::sim {

/// Adds a task for each of a cell's finished `runs` that gets another network.
void add_retries(const Plan& plan, int cell, std::span<const Run> runs, std::vector<Task>& tasks);

/// The run with the networks of both, and the figures of the better.
FinishedRun with_retry(const Run& earlier, FinishedRun retry);

/// Sets `capped` where retraining gave up, in runs that are ordered by key.
void mark_capped(const Design& design, std::span<Run> runs);

}  // namespace mlpfleet::sim

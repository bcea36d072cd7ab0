#pragma once

// Which tasks are left, and whose they are.

#include <span>
#include <vector>

#include "sim/study/plan.hpp"

namespace mlpfleet::sim {

/// Part `index` of a study that is split into `count`.
struct Shard {
  int index = 0;
  int count = 1;
};

/// Splits a study by estimated cost. The split depends on the design alone, and more replications
/// move none of the earlier ones. With retraining, a cell stays whole.
class ShardMap {
 public:
  ShardMap(const Plan& plan, int shards);
  [[nodiscard]] int shard_of(const Task& task) const;

 private:
  std::size_t cells_;
  std::vector<int> owners_;  ///< [replication][cell]; empty for one shard.
};

/// The next round of work, given the `finished` runs in order of key: the networks, costliest
/// first, and then the nearest neighbours.
std::vector<Task> pending_tasks(const Plan& plan, std::span<const Run> finished, Shard shard = {});

}  // namespace mlpfleet::sim

#include "sim/study/schedule.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "sim/study/retraining.hpp"

namespace mlpfleet::sim {
namespace {

void add_missing(const Plan& plan, int cell, std::span<const Run> runs, std::vector<Task>& tasks) {
  auto run = runs.begin();
  for (int replication = 0; replication < plan.design.replications; ++replication) {
    if (run != runs.end() && run->key.replication == replication) {
      ++run;
    } else {
      tasks.push_back(plan.first_task(cell, replication));
    }
  }
}

}  // namespace

ShardMap::ShardMap(const Plan& plan, int shards) : cells_(plan.cells.size()) {
  if (shards == 1) return;
  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (int shard = 0; shard < shards; ++shard) lightest.emplace(0, shard);
  const auto assign = [&](double cost) {
    const Load load = lightest.top();
    lightest.pop();
    lightest.emplace(load.first + cost, load.second);
    return load.second;
  };

  const int replications = plan.design.replications;
  owners_.reserve(cells_ * replications);
  for (int replication = 0; replication < replications; ++replication) {
    for (int cell = 0; std::cmp_less(cell, cells_); ++cell) {
      const Task task = plan.first_task(cell, replication);
      if (!plan.retrains(task)) {
        owners_.push_back(assign(plan.cost(task)));
      } else {
        owners_.push_back(replication == 0 ? assign(plan.cell(task).cost * replications)
                                           : owners_[cell]);
      }
    }
  }
}

int ShardMap::shard_of(const Task& task) const {
  if (owners_.empty()) return 0;
  // Retraining also judges stored replications past those of the plan.
  const std::size_t index = task.replication * cells_ + task.cell;
  return owners_[index < owners_.size() ? index : task.cell];
}

std::vector<Task> pending_tasks(const Plan& plan, std::span<const Run> finished, Shard shard) {
  std::vector<Task> tasks;
  for (int cell = 0; cell < std::ssize(plan.cells); ++cell) {
    const std::span<const Run> runs = cell_runs(finished, plan.key({cell}));
    add_missing(plan, cell, runs, tasks);
    if (plan.retrains({cell})) add_retries(plan, cell, runs, tasks);
  }
  const ShardMap map(plan, shard.count);
  std::erase_if(tasks, [&](const Task& task) { return map.shard_of(task) != shard.index; });
  std::stable_partition(tasks.begin(), tasks.end(), [&](const Task& task) {
    return plan.settings(task).estimator == Estimator::network;
  });
  return tasks;
}

}  // namespace mlpfleet::sim

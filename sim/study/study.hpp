#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <vector>

#include "sim/study/runner.hpp"
#include "sim/study/schedule.hpp"

namespace mlpfleet::sim {

/// Where a study's finished runs go.
class RunSink {
 public:
  virtual ~RunSink() = default;
  /// All that it holds, from earlier studies too, ordered by key.
  [[nodiscard]] virtual std::vector<Run> runs() = 0;
  /// Replaces the run of the same key.
  virtual void put(FinishedRun record) = 0;
  /// Returns once all that was put is safe, or throws.
  virtual void flush() = 0;
};

/// How far a round of work is. A study has one round, and retraining adds further ones.
struct RoundProgress {
  int round = 0;
  std::size_t done = 0;
  std::size_t tasks = 0;
  double fraction = 0;  ///< Of the estimated cost.
};

/// Works off a queue: on this machine by `run_tasks`, or across a cluster.
using Workforce = std::function<void(TaskQueue&)>;

/// Computes what the sink lacks of the plan's shard, until that is done or a stop is requested.
/// `on_progress` is called as each round begins and after each task, one call at a time.
void run_study(const Plan& plan, RunSink& sink, Shard shard, const Workforce& workforce,
               const std::function<void(const RoundProgress&)>& on_progress,
               const std::stop_token& stop = {});

}  // namespace mlpfleet::sim

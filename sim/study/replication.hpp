#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "sim/scenario/stream.hpp"
#include "sim/study/runner.hpp"
#include "sim/study/standardising.hpp"

namespace mlpfleet::sim {

/// One task in progress: its data, and the best of its networks so far. Thread-safe.
class Replication {
 public:
  Replication(const Plan& plan, const Task& task);

  [[nodiscard]] const Task& task() const { return task_; }

  /// The job of the task's network `index`. It borrows this object's data,
  /// which the first call samples.
  Job job(int index);
  /// Returns whether that was the last of the task's networks to finish.
  bool record(int index, FitResult result);
  /// Scores the best network. Call it once, after the last `record`.
  Outcome evaluate(const Backend& backend, const TestSet& test_set);

  /// In place of the above, for nearest neighbours. Returns nothing after a stop request.
  std::optional<Outcome> evaluate_neighbours(const TestSet& test_set, const std::stop_token& stop);

 private:
  [[nodiscard]] std::uint64_t key(Role role) const;
  void sample_once();
  /// What a network must not double.
  [[nodiscard]] double constant_loss() const;

  const Plan& plan_;
  Task task_;
  std::mutex mutex_;
  Standardising standardising_;
  Dataset training_;
  Dataset validation_;
  std::vector<FinalLosses> losses_;
  int finished_ = 0;
  int best_index_ = -1;
  FitResult best_;
};

}  // namespace mlpfleet::sim

#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "sim/study/plan.hpp"

namespace mlpfleet::sim {

/// A task's result. It depends on the design and the task alone.
struct Outcome {
  Run run;  ///< Its `networks` are the task's own.
  KeptNetwork kept;
};

/// Where tasks come from and outcomes go. Called from several threads at once.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;
  /// At most this many networks will come.
  [[nodiscard]] virtual std::size_t networks() const = 0;
  /// Once it has returned nothing, it keeps doing so.
  virtual std::optional<Task> take() = 0;
  virtual void deliver(const Task& task, Outcome outcome) = 0;
};

/// Serves a list in its order, and calls `on_outcome` for one task at a time.
class TaskList final : public TaskQueue {
 public:
  TaskList(std::vector<Task> tasks, std::function<void(const Task&, Outcome)> on_outcome);

  [[nodiscard]] std::size_t networks() const override { return networks_; }
  std::optional<Task> take() override;
  void deliver(const Task& task, Outcome outcome) override;

 private:
  std::vector<Task> tasks_;
  std::function<void(const Task&, Outcome)> on_outcome_;
  std::size_t networks_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::mutex delivering_;
};

/// Runs the queue's tasks, making their data as it is needed. Networks that follow each other train
/// as one fleet. After a stop request,
/// unfinished tasks get no outcome.
void run_tasks(const Plan& plan, const Backend& backend, TaskQueue& queue,
               std::stop_token stop = {});

/// Past this, test sets are dropped and made again when needed.
inline constexpr std::size_t kTestSetBudgetBytes = 64 << 20;

/// The memory that a test set of `size` points takes.
std::size_t test_set_bytes(const ScenarioDescription& scenario, std::size_t size);

}  // namespace mlpfleet::sim

#include "sim/study/runner.hpp"

#include <map>
#include <memory>
#include <utility>

#include "sim/study/replication.hpp"
#include "support/parallel.hpp"

namespace mlpfleet::sim {
namespace {

/// Makes each scenario's test set when it is first needed, and keeps those that fit a budget.
class TestSets {
 public:
  explicit TestSets(const Plan& plan) : plan_(plan) {}

  std::shared_ptr<const TestSet> of(const Task& task) {
    const std::size_t index = plan_.cell(task).scenario;
    const std::scoped_lock lock(mutex_);
    if (const auto found = kept_.find(index); found != kept_.end()) return found->second;

    const Scenario& scenario = plan_.scenarios[index];
    const std::size_t size = plan_.design.evaluation.test_size;
    if (bytes_ > kTestSetBudgetBytes) {
      kept_.clear();
      bytes_ = 0;
    }
    bytes_ += test_set_bytes(scenario.description(), size);
    return kept_[index] = std::make_shared<TestSet>(make_test_set(plan_.design, scenario));
  }

 private:
  const Plan& plan_;
  std::mutex mutex_;
  std::map<std::size_t, std::shared_ptr<const TestSet>> kept_;
  std::size_t bytes_ = 0;
};

/// Looks one task ahead in a queue, so that a caller can take those of one estimator alone.
class TasksByEstimator {
 public:
  TasksByEstimator(const Plan& plan, TaskQueue& queue) : plan_(plan), queue_(queue) {}

  /// That of the next task; nothing once the queue is empty.
  std::optional<Estimator> next_estimator() {
    const std::scoped_lock lock(mutex_);
    return look_ahead();
  }

  std::optional<Task> take_if(Estimator estimator) {
    const std::scoped_lock lock(mutex_);
    return look_ahead() == estimator ? std::exchange(next_, std::nullopt) : std::nullopt;
  }

 private:
  std::optional<Estimator> look_ahead() {
    if (!next_) next_ = queue_.take();
    return next_ ? std::optional(plan_.settings(*next_).estimator) : std::nullopt;
  }

  const Plan& plan_;
  TaskQueue& queue_;
  std::mutex mutex_;
  std::optional<Task> next_;
};

/// What the two kinds of estimator share.
struct TaskContext {
  const Plan& plan;
  const Backend& backend;
  TaskQueue& queue;
  TasksByEstimator tasks{plan, queue};
  TestSets test_sets{plan};
};

/// Turns tasks into a job for each of their networks, until a task of another estimator comes.
class NetworkFleet final : public Fleet {
 public:
  explicit NetworkFleet(TaskContext& context) : context_(context) {}

  [[nodiscard]] std::size_t size() const override { return context_.queue.networks(); }

  std::optional<Job> next() override {
    const std::optional<NetworkOfTask> network = begin_network();
    if (!network) return std::nullopt;
    Job job = network->replication->job(network->index);
    const std::scoped_lock lock(running_mutex_);
    job.id = jobs_made_++;
    running_[job.id] = *network;
    return job;
  }

  void finish(const Job& job, FitResult result) override {
    std::unique_lock lock(running_mutex_);
    const auto [replication, index] = std::move(running_.extract(job.id).mapped());
    lock.unlock();
    if (!replication->record(index, std::move(result))) return;
    const Task& task = replication->task();
    context_.queue.deliver(task,
                           replication->evaluate(context_.backend, *context_.test_sets.of(task)));
  }

 private:
  /// A replication's data is freed with the last of these.
  struct NetworkOfTask {
    std::shared_ptr<Replication> replication;
    int index;
  };

  std::optional<NetworkOfTask> begin_network() {
    const std::scoped_lock lock(upcoming_mutex_);
    if (!upcoming_.replication) {
      const std::optional<Task> task = context_.tasks.take_if(Estimator::network);
      if (!task) return std::nullopt;
      upcoming_ = {std::make_shared<Replication>(context_.plan, *task), 0};
    }
    NetworkOfTask network = upcoming_;
    if (++upcoming_.index == network.replication->task().networks) upcoming_.replication.reset();
    return network;
  }

  TaskContext& context_;
  std::mutex upcoming_mutex_;
  NetworkOfTask upcoming_ = {};
  std::mutex running_mutex_;
  std::size_t jobs_made_ = 0;
  std::map<std::size_t, NetworkOfTask> running_;  ///< By the job's id.
};

void run_networks(TaskContext& context, const std::stop_token& stop) {
  NetworkFleet fleet(context);
  context.backend.fit(fleet, stop);
}

void run_neighbours(TaskContext& context, const std::stop_token& stop) {
  support::run_workers(context.backend.threads(), stop, [&](const std::stop_token& ending) {
    while (const std::optional<Task> task = context.tasks.take_if(Estimator::nearest_neighbours)) {
      auto outcome = Replication(context.plan, *task)
                         .evaluate_neighbours(*context.test_sets.of(*task), ending);
      if (!outcome) return;
      context.queue.deliver(*task, std::move(*outcome));
    }
  });
}

}  // namespace

std::size_t test_set_bytes(const ScenarioDescription& scenario, std::size_t size) {
  return size * (scenario.dimension * sizeof(float) + 2 * sizeof(double) * scenario.outputs());
}

TaskList::TaskList(std::vector<Task> tasks, std::function<void(const Task&, Outcome)> on_outcome)
    : tasks_(std::move(tasks)), on_outcome_(std::move(on_outcome)) {
  for (const Task& task : tasks_) networks_ += task.networks;
}

std::optional<Task> TaskList::take() {
  const std::size_t index = next_++;
  return index < tasks_.size() ? std::optional(tasks_[index]) : std::nullopt;
}

void TaskList::deliver(const Task& task, Outcome outcome) {
  const std::scoped_lock lock(delivering_);
  on_outcome_(task, std::move(outcome));
}

void run_tasks(const Plan& plan, const Backend& backend, TaskQueue& queue, std::stop_token stop) {
  TaskContext context{plan, backend, queue};
  while (!stop.stop_requested()) {
    const std::optional<Estimator> estimator = context.tasks.next_estimator();
    if (!estimator) return;
    switch (*estimator) {
      case Estimator::network:
        run_networks(context, stop);
        break;
      case Estimator::nearest_neighbours:
        run_neighbours(context, stop);
        break;
    }
  }
}

}  // namespace mlpfleet::sim

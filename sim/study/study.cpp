#include "sim/study/study.hpp"

#include <algorithm>
#include <utility>

#include "sim/study/retraining.hpp"

namespace mlpfleet::sim {

void run_study(const Plan& plan, RunSink& sink, Shard shard, const Workforce& workforce,
               const std::function<void(const RoundProgress&)>& on_progress,
               const std::stop_token& stop) {
  const bool retrains = std::any_of(plan.design.variants.begin(), plan.design.variants.end(),
                                    [](const Variant& v) { return v.settings.retraining.enabled; });
  for (int round = 0; !stop.stop_requested() && (round == 0 || retrains); ++round) {
    const std::vector<Run> finished = sink.runs();
    std::vector<Task> tasks = pending_tasks(plan, finished, shard);
    RoundProgress progress{.round = round, .tasks = tasks.size()};
    if (round == 0 || !tasks.empty()) on_progress(progress);
    if (tasks.empty()) return;

    double total_cost = 0;
    for (const Task& task : tasks) total_cost += plan.cost(task);
    TaskList queue(std::move(tasks), [&](const Task& task, Outcome outcome) {
      FinishedRun record{std::move(outcome.run)};
      if (plan.keeps_network(task)) record.kept = std::move(outcome.kept);
      const Run* const earlier = find_run(finished, record.run.key);
      sink.put(earlier == nullptr ? std::move(record) : with_retry(*earlier, std::move(record)));
      ++progress.done;
      progress.fraction += plan.cost(task) / total_cost;
      on_progress(progress);
    });
    workforce(queue);
    sink.flush();
  }
}

}  // namespace mlpfleet::sim

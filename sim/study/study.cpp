#include "sim/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "sim/study/schedule.hpp"

namespace mlpfleet::sim {
namespace {

/// What to store of an outcome. A retry joins the replication's earlier networks.
StoredRun to_record(const Plan& plan, const Task& task, Outcome outcome,
                    std::span<const Run> finished) {
  StoredRun record{std::move(outcome.run)};
  if (plan.keeps_network(task)) record.kept = std::move(outcome.kept);
  if (task.first_network == 0) return record;

  const Run& earlier = *find_run(finished, record.run.key);
  std::vector<FinalLosses> networks = earlier.networks;
  networks.insert(networks.end(), record.run.networks.begin(), record.run.networks.end());
  if (record.run.losses().training < earlier.losses().training) {
    record.run.evaluated += task.first_network;
  } else {
    record = {earlier};
  }
  record.run.networks = std::move(networks);
  return record;
}

}  // namespace

void run_study(const Plan& plan, Store& store, Shard shard, const Workforce& workforce,
               const std::function<void(const RoundProgress&)>& on_progress,
               const std::stop_token& stop) {
  const bool retrains = std::any_of(plan.design.variants.begin(), plan.design.variants.end(),
                                    [](const Variant& v) { return v.settings.retraining.enabled; });
  for (int round = 0; !stop.stop_requested() && (round == 0 || retrains); ++round) {
    const std::vector<Run> finished = store.runs();
    std::vector<Task> tasks = pending_tasks(plan, finished, shard);
    RoundProgress progress{.round = round, .tasks = tasks.size()};
    if (round == 0 || !tasks.empty()) on_progress(progress);
    if (tasks.empty()) return;

    double total_cost = 0;
    for (const Task& task : tasks) total_cost += plan.cost(task);
    TaskList queue(std::move(tasks), [&](const Task& task, Outcome outcome) {
      store.put(to_record(plan, task, std::move(outcome), finished));
      ++progress.done;
      progress.fraction += plan.cost(task) / total_cost;
      on_progress(progress);
    });
    workforce(queue);
    store.flush();
  }
}

std::optional<KeptNetwork> recover_network(const std::filesystem::path& folder, const RunKey& key,
                                           const Backend& backend, std::stop_token stop) {
  const StudyResults study = read_study(folder);
  const Plan plan(study.design);
  const int cell = plan.find_cell(key);
  const Run* const run = find_run(study.runs, key);
  if (run == nullptr) {
    throw InvalidInput(
        fmt::format("{} has no finished replication {} of that cell; its study has "
                    "replications 0 to {}",
                    folder.string(), key.replication, plan.design.replications - 1));
  }
  if (run->networks.empty()) throw InvalidInput("nearest neighbours have no network to save");

  std::optional<KeptNetwork> network;
  for_each_network(folder, key.replication, [&](const RunKey& stored, KeptNetwork kept) {
    if (stored == key) network = std::move(kept);
  });
  if (network) return network;

  TaskList queue({{cell, key.replication, run->evaluated, 1}}, [&](const Task&, Outcome outcome) {
    if (outcome.run.risks.mse != run->risks.mse) {
      throw std::runtime_error(fmt::format(
          "training again gave an MSE of {}, not the stored {}; use the release ({}) and the "
          "backend ({}) that ran the study",
          outcome.run.risks.mse, run->risks.mse, study.version,
          study.baseline.empty() ? "any but a baseline" : study.baseline));
    }
    network = std::move(outcome.kept);
  });
  run_tasks(plan, backend, queue, std::move(stop));
  return network;
}

std::string baseline_name(const Backend& backend) {
  // Not `list_backends`, which would wake every GPU to ask.
  const std::string name = backend.name();
  return name == "openblas" || name == "cublas" ? name : "";
}

}  // namespace mlpfleet::sim

#include "tool/store/recovery.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "sim/study/runner.hpp"
#include "tool/store/results.hpp"

namespace mlpfleet::tool {

std::optional<sim::KeptNetwork> recover_network(const std::filesystem::path& folder,
                                                const sim::RunKey& key, const Backend& backend,
                                                std::stop_token stop) {
  const StudyResults study = read_study(folder);
  const sim::Plan plan(study.design);
  const int cell = plan.find_cell(key);
  const sim::Run* const run = sim::find_run(study.runs, key);
  if (run == nullptr) {
    throw InvalidInput(
        fmt::format("{} has no finished replication {} of that cell; its study has "
                    "replications 0 to {}",
                    folder.string(), key.replication, plan.design.replications - 1));
  }
  if (run->networks.empty()) throw InvalidInput("nearest neighbours have no network to save");

  std::optional<sim::KeptNetwork> network;
  for_each_network(folder, key.replication, [&](const sim::RunKey& stored, sim::KeptNetwork kept) {
    if (stored == key) network = std::move(kept);
  });
  if (network) return network;

  sim::TaskList queue(
      {{cell, key.replication, run->evaluated, 1}}, [&](const sim::Task&, sim::Outcome outcome) {
        if (outcome.run.risks.mse != run->risks.mse) {
          throw std::runtime_error(fmt::format(
              "training again gave an MSE of {}, not the stored {}; use the release ({}) and the "
              "backend ({}) that ran the study",
              outcome.run.risks.mse, run->risks.mse, study.version,
              study.baseline.empty() ? "any but a baseline" : study.baseline));
        }
        network = std::move(outcome.kept);
      });
  sim::run_tasks(plan, backend, queue, std::move(stop));
  return network;
}

}  // namespace mlpfleet::tool

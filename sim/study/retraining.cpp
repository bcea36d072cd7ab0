#include "sim/study/retraining.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace mlpfleet::sim {
namespace {

/// The training loss above which a replication of this cell is tried again.
double retraining_threshold(std::span<const Run> cell, const RetrainingSettings& retraining) {
  // Finite, so that a cell whose networks all diverged is tried again too.
  double lowest = std::numeric_limits<float>::max();
  for (const Run& run : cell) lowest = std::min<double>(lowest, run.losses().training);
  return retraining.factor * lowest;
}

}  // namespace

void add_retries(const Plan& plan, int cell, std::span<const Run> runs, std::vector<Task>& tasks) {
  const RetrainingSettings& retraining = plan.settings({cell}).retraining;
  const double threshold = retraining_threshold(runs, retraining);
  for (const Run& run : runs) {
    const int trained = static_cast<int>(run.networks.size());
    if (run.losses().training > threshold && trained < retraining.max_networks) {
      tasks.push_back({cell, run.key.replication, trained, 1});
    }
  }
}

FinishedRun with_retry(const Run& earlier, FinishedRun retry) {
  std::vector<FinalLosses> networks = earlier.networks;
  networks.insert(networks.end(), retry.run.networks.begin(), retry.run.networks.end());
  if (retry.run.losses().training < earlier.losses().training) {
    retry.run.evaluated += static_cast<int>(earlier.networks.size());
  } else {
    retry = {earlier};
  }
  retry.run.networks = std::move(networks);
  return retry;
}

void mark_capped(const Design& design, std::span<Run> runs) {
  while (!runs.empty()) {
    const std::span<Run> cell = runs.first(cell_runs(runs, runs.front().key).size());
    runs = runs.subspan(std::max<std::size_t>(cell.size(), 1));
    if (cell.empty() || cell.front().networks.empty()) continue;
    const RetrainingSettings& retraining = design.variant(cell[0].key.variant).settings.retraining;
    if (!retraining.enabled) continue;
    const double threshold = retraining_threshold(cell, retraining);
    for (Run& run : cell) {
      run.capped = std::ssize(run.networks) >= retraining.max_networks &&
                   !(run.losses().training <= threshold);
    }
  }
}

}  // namespace mlpfleet::sim

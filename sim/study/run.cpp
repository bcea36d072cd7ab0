#include "sim/study/run.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

namespace mlpfleet::sim {
namespace {

bool key_before(const Run& run, const RunKey& key) { return run.key < key; }

}  // namespace

std::optional<double> Run::training_gap() const {
  if (networks.size() < 2 || !std::isfinite(losses().training)) return std::nullopt;
  float lowest = losses().training;
  for (const FinalLosses& network : networks) lowest = std::min(lowest, network.training);
  return losses().training - lowest;
}

std::span<const Run> cell_runs(std::span<const Run> runs, RunKey key) {
  key.replication = 0;
  const auto first = std::lower_bound(runs.begin(), runs.end(), key, key_before);
  key.replication = INT_MAX;
  return {first, std::lower_bound(first, runs.end(), key, key_before)};
}

const Run* find_run(std::span<const Run> runs, const RunKey& key) {
  const auto found = std::lower_bound(runs.begin(), runs.end(), key, key_before);
  return found != runs.end() && found->key == key ? &*found : nullptr;
}

}  // namespace mlpfleet::sim

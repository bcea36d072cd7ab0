#pragma once

// What a study finds out: a run for each scenario, variant, n and replication.

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/network.hpp"
#include "sim/statistics/risk.hpp"

namespace mlpfleet::sim {

/// Ordered as the rows of runs.csv are.
struct RunKey {
  std::string scenario;
  std::string variant;
  int n = 0;
  int replication = 0;  ///< Counted from 0.

  auto operator<=>(const RunKey&) const = default;
};

/// Of a network's kept weights, without the penalty. A loss that is not finite is +infinity.
struct FinalLosses {
  float training = 0;
  float validation = 0;
};

/// One replication of one variant. Single figures are those of the evaluated network.
struct Run {
  RunKey key;
  Risks risks;
  std::vector<FinalLosses> networks;  ///< Each that was trained; none for nearest neighbours.
  int evaluated = 0;                  ///< An index into `networks`.
  int epochs = 0;
  int kept_epoch = 0;
  StopReason stop_reason = StopReason::running;
  bool diverged = false;
  std::int64_t sparsity = 0;  ///< The parameters above `evaluation.sparsity_threshold`.
  int neighbours = 0;         ///< The k of nearest neighbours; 0 for a network.
  bool capped = false;        ///< Retraining gave up here. Set by `mark_capped`.

  /// Networks only.
  [[nodiscard]] const FinalLosses& losses() const { return networks.at(evaluated); }
  /// How far the evaluated network's training loss is above the lowest of the run's networks: a
  /// lower bound on the theory's Delta_n. It takes two networks.
  [[nodiscard]] std::optional<double> training_gap() const;
};

/// The evaluated network of a run.
struct KeptNetwork {
  Network network;
  std::vector<EpochLoss> history;
  int index = 0;  ///< Among the run's networks, when read back.
};

struct FinishedRun {
  Run run;
  std::optional<KeptNetwork> kept;
};

/// The runs of `key`'s scenario, variant and n, among runs ordered by key.
std::span<const Run> cell_runs(std::span<const Run> runs, RunKey key);
/// Null if `runs`, ordered by key, have no such run.
const Run* find_run(std::span<const Run> runs, const RunKey& key);

}  // namespace mlpfleet::sim

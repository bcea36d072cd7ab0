#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/network.hpp"
#include "sim/design/design.hpp"
#include "sim/statistics/rates.hpp"
#include "sim/statistics/risk.hpp"
#include "sim/store/database.hpp"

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
  bool capped = false;        ///< Retraining gave up here. Set by `read_study`.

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
  int index = 0;  ///< Among the run's networks, when read from a folder.
};

/// Part `index` of a study that is split into `count`.
struct Shard {
  int index = 0;
  int count = 1;
};

/// Reads "2/4". Throws `InvalidInput`.
Shard parse_shard(const std::string& text);

/// What a study's folder says of itself.
struct StudyHeader {
  std::filesystem::path folder;
  Design design;         ///< `to_toml` gives the file that repeats it.
  std::string version;   ///< Of the mlpfleet that began the study.
  std::string baseline;  ///< The baseline backend that computed it; empty for our own.
  Shard shard;
};

/// A study's folder, finished or not.
struct StudyResults : StudyHeader {
  std::vector<Run> runs;                   ///< Those finished, ordered by key.
  std::map<RunKey, KeptNetwork> networks;  ///< Of the replications numbered 0.

  /// As many runs as the finished study has.
  [[nodiscard]] std::size_t planned_runs() const;
  /// With the design's `[rates]` settings.
  [[nodiscard]] std::vector<Rate> rates() const;
};

/// Each changes nothing, and works while the study runs. Throws `InvalidInput` if `folder` holds no
/// study, a damaged one or one of a newer format.
StudyResults read_study(const std::filesystem::path& folder);
StudyHeader read_header(const std::filesystem::path& folder);
/// The same from a file that is open already.
StudyResults read_study(Database& file);
StudyHeader read_header(Database& file);

/// Visits the networks that the folder keeps, of every replication or of one.
void for_each_network(const std::filesystem::path& folder, std::optional<int> replication,
                      const std::function<void(const RunKey&, KeptNetwork)>& visit);

/// The runs of `key`'s scenario, variant and n, among runs ordered by key.
std::span<const Run> cell_runs(std::span<const Run> runs, RunKey key);
/// Null if `runs`, ordered by key, have no such run.
const Run* find_run(std::span<const Run> runs, const RunKey& key);

/// The training loss above which retraining tries a replication of this cell again.
double retraining_threshold(std::span<const Run> cell, const RetrainingSettings& retraining);

/// The theory's theta2. It bounds a classifier's MSE too, which is at most a multiple of its KL.
/// Nearest neighbours cannot use a composition's structure.
std::optional<double> theory_rate(const Design& design, const Rate& rate);

/// The text of runs.csv.
std::string runs_csv(const std::vector<Run>& runs);

}  // namespace mlpfleet::sim

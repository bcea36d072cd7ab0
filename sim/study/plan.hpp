#pragma once

#include <cstddef>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::sim {

/// One scenario, variant and n.
struct Cell {
  std::size_t scenario = 0;  ///< Indices into the design's lists.
  std::size_t variant = 0;
  int n = 0;
  Recipe recipe;
  double cost = 0;  ///< Of one network, in the units of `estimated_cost`.
};

/// Networks `first_network` onwards of one replication, trained on the same data.
struct Task {
  int cell = 0;
  int replication = 0;
  int first_network = 0;
  int networks = 1;
};

/// The one that all runs of the scenario share.
TestSet make_test_set(const Design& design, const Scenario& scenario);

/// A design that has passed every check, ready to run.
struct Plan {
  /// Throws `InvalidInput`.
  explicit Plan(Design checked);

  Design design;
  std::vector<Scenario> scenarios;  ///< As in `design.scenarios`.
  std::vector<Cell> cells;          ///< Costliest first, then by name.

  /// Throws `InvalidInput` if the design has no such cell.
  [[nodiscard]] int find_cell(const RunKey& key) const;
  /// What a replication starts with. Only retraining adds to it.
  [[nodiscard]] Task first_task(int cell, int replication) const;

  [[nodiscard]] const Cell& cell(const Task& task) const;
  [[nodiscard]] const Settings& settings(const Task& task) const;
  [[nodiscard]] bool retrains(const Task& task) const;
  /// Whether the study keeps the task's network and its losses by epoch.
  [[nodiscard]] bool keeps_network(const Task& task) const;
  [[nodiscard]] RunKey key(const Task& task) const;
  [[nodiscard]] double cost(const Task& task) const { return cell(task).cost * task.networks; }
};

}  // namespace mlpfleet::sim

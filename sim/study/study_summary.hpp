#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/statistics/summary.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::sim {

/// One risk of one scenario, variant and n.
struct CellSummary {
  std::string scenario;
  std::string variant;
  int n = 0;
  std::string_view risk;
  Description risks;
  std::size_t failed = 0;              ///< They count in `risks` too.
  double constant_risk = kNotANumber;  ///< A regression's best constant's, on the test set.
  double chosen = kNotANumber;         ///< The summary that `rates.summary` names.
};

/// A variant's risk less a baseline's, over the replications that both have, and so on the same
/// data.
struct PairedDifference {
  std::string scenario;
  std::string variant;
  std::string baseline;
  int n = 0;
  std::string_view risk;
  Description differences;
};

/// Both lists are in the design's order.
struct StudySummary {
  std::vector<CellSummary> cells;
  /// Of each variant from each earlier one; or among more than `kMostVariantsInPairs`, from the
  /// first. Variants that estimate different quantiles are not compared.
  std::vector<PairedDifference> differences;
};

inline constexpr std::size_t kMostVariantsInPairs = 6;

/// `runs` are ordered by key.
StudySummary summarise_study(const Design& design, std::span<const Run> runs);

}  // namespace mlpfleet::sim

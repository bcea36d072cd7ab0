#pragma once

#include <cstddef>
#include <optional>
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
  double constant_risk = kNotANumber;  ///< The mean of the runs'.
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

/// All that tables and figures say of the risks. Cells and differences are in the design's order.
struct StudySummary {
  std::vector<RunRisks> runs;
  std::vector<Rate> rates;  ///< With the design's `[rates]` settings.
  std::vector<CellSummary> cells;
  /// Of each variant from each earlier one; or among more than `kMostVariantsInPairs`, from the
  /// first. Variants that estimate different quantiles are not compared.
  std::vector<PairedDifference> differences;
};

inline constexpr std::size_t kMostVariantsInPairs = 6;

StudySummary summarise_study(const Design& design, std::span<const Run> runs);
/// Of the design, this needs only the names, the sizes and `rates`.
StudySummary summarise_risks(const Design& design, std::vector<RunRisks> runs);

/// The theory's theta2. It bounds a classifier's MSE too, which is at most a multiple of its KL.
/// Nearest neighbours cannot use a composition's structure.
std::optional<double> theory_rate(const Design& design, const Rate& rate);

}  // namespace mlpfleet::sim

#pragma once

// The text of a study's tables.

#include <span>
#include <string>
#include <vector>

#include "sim/statistics/rates.hpp"
#include "sim/study/run.hpp"
#include "sim/study/study_summary.hpp"
#include "tool/store/outputs.hpp"

namespace mlpfleet::tool {

std::string runs_csv(std::span<const sim::Run> runs);
std::string rates_csv(std::span<const sim::Rate> rates);
std::string summary_csv(std::span<const sim::CellSummary> cells);
/// Empty if there are none.
std::string differences_csv(std::span<const sim::PairedDifference> differences);
/// A document of its own, which also works inside another by \input.
std::string summary_tex(std::span<const sim::CellSummary> cells);

/// All of a folder's tables. `runs` is the text of the first, runs.csv.
std::vector<OutputFile> study_tables(std::string runs, const sim::StudySummary& summary);

/// Empty in a study that has no sizes.
inline std::string size_text(int n) { return n > 0 ? std::to_string(n) : ""; }

}  // namespace mlpfleet::tool

#pragma once

// The summary as people read it: on the terminal, in the report and in LaTeX.

#include <span>
#include <string>
#include <vector>

#include "sim/study/study_summary.hpp"

namespace mlpfleet::tool {

/// The first row is the header. Columns that say nothing, and the truncated KL, are left out.
struct TextTable {
  std::vector<std::vector<std::string>> rows;
  std::size_t name_columns = 0;  ///< The first ones, which hold no figures.
};

TextTable summary_table(std::span<const sim::CellSummary> cells);
TextTable differences_table(std::span<const sim::PairedDifference> differences);

}  // namespace mlpfleet::tool

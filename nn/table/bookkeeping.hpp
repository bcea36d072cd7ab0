#pragma once

// Rows and columns that describe a table, and that a network must not learn from.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nn/table/table.hpp"

namespace mlpfleet::nn {

/// The rows that hold totals, subtotals or averages of the others, in rising order.
std::vector<std::size_t> summary_rows(const Table& table);

enum class Certainty : std::uint8_t { no, perhaps, yes };

/// Whether a column numbers the rows, or gives each an id. Ages from 18 to 77 perhaps do.
Certainty numbers_the_rows(const Table& table, std::size_t column);

}  // namespace mlpfleet::nn

#pragma once

#include <cstddef>
#include <vector>

#include "nn/table/table.hpp"

namespace mlpfleet::nn {

/// The rows that hold totals, subtotals or averages of the others, in rising order.
std::vector<std::size_t> summary_rows(const Table& table);

}  // namespace mlpfleet::nn

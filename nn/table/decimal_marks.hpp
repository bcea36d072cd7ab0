#pragma once

#include <vector>

#include "nn/table/table.hpp"

namespace mlpfleet::nn {

/// For each column, the decimal mark with which to read a cell such as 1.234 or 1,234; or 0 where
/// the table leaves that in doubt.
std::vector<char> find_decimal_marks(const Table& table, char separator);

}  // namespace mlpfleet::nn

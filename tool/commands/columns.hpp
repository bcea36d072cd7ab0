#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace mlpfleet::tool {

using TextRow = std::vector<std::string>;

/// Prints rows of equal length as aligned columns.
inline void print_columns(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) fmt::print("{:<{}}  ", row[i], widths[i]);
    fmt::print("{}\n", row.back());
  }
}

}  // namespace mlpfleet::tool

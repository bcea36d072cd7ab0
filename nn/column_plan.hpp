#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/columns.hpp"
#include "nn/encoder.hpp"

namespace mlpfleet::nn {

struct ColumnPlan {
  /// Of the columns that are used. Unnamed ones get their numbers as names only if some are left
  /// out.
  std::vector<std::string> names;
  std::vector<ColumnEncoding> encodings;
  std::vector<ColumnNote> notes;  ///< Of all columns.
};

/// Chooses each column's encoding from its values on these rows.
ColumnPlan plan_columns(const GivenColumns& given, std::span<const std::uint32_t> rows,
                        int max_categories);

}  // namespace mlpfleet::nn

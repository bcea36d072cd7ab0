#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nn/table/table.hpp"

namespace mlpfleet::nn {

/// Where a table stands in its file, and how it is cut.
struct Layout {
  char separator = ',';
  std::uint32_t first_line = 0;    ///< Of the header, or without one of the data.
  std::vector<std::string> names;  ///< Up to the last column that has one.
};

inline constexpr std::size_t kSampleBytes = std::size_t{16} << 20;

/// Judges by the first rows, within `kSampleBytes`. Throws `InvalidInput` if a header is in doubt.
Layout find_layout(std::string_view contents, Header header);

}  // namespace mlpfleet::nn

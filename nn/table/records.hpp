#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::nn {

/// One row of a CSV file, cut into cells.
struct Record {
  std::uint32_t line = 1;
  std::string text;                 ///< The cells, end to end.
  std::vector<std::uint32_t> ends;  ///< Of each cell in `text`.

  [[nodiscard]] std::size_t size() const { return ends.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t cell) const {
    const std::uint32_t start = cell == 0 ? 0 : ends[cell - 1];
    return {text.data() + start, ends[cell] - start};
  }
};

inline constexpr std::uint32_t kNeverStrict = UINT32_MAX;

/// Visits each row that is not blank, for as long as `visit` returns true. From `strict_line` on,
/// a misplaced quote throws `InvalidInput`; above it stands free text. A row of just "" is not
/// blank: that is how a single column marks a missing value.
void for_each_record(std::string_view contents, char separator, std::uint32_t strict_line,
                     const std::function<bool(const Record&)>& visit);

}  // namespace mlpfleet::nn

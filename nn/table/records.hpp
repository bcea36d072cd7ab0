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

/// Text from the start of a row on.
struct Passage {
  std::string_view text;
  std::uint32_t line = 1;
  bool ends_the_file = true;  ///< Otherwise its last row may be incomplete, and is not visited.
};

/// Visits each row but empty lines, for as long as `visit` returns true, and returns the rest. From
/// `strict_line` on, a misplaced quote throws `InvalidInput`; above it stands free text.
Passage for_each_record(Passage passage, char separator, std::uint32_t strict_line,
                        const std::function<bool(const Record&)>& visit);

}  // namespace mlpfleet::nn

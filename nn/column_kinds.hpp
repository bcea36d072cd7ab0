#pragma once

// Tells from a column's name and values what it is.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::nn {

struct TextCount {
  std::string_view text;
  std::size_t rows = 0;
};

/// Without the spaces around it, and "" for any mark of a missing value.
std::string_view plain_text(std::string_view text);

/// The different plain texts that some row has, in rising order. `counts` are by place in `texts`.
std::vector<TextCount> tally(const std::vector<std::string>& texts,
                             std::span<const std::uint32_t> counts);

/// Whether a column is meant to hold numbers, so that a word in it is a slip and no category.
/// Amounts such as $12 count as numbers.
bool is_meant_as_numbers(std::span<const TextCount> texts);

enum class Certainty : std::uint8_t { no, perhaps, yes };

/// Whether a column numbers the rows, or gives each an id. Ages from 18 to 77 perhaps do.
Certainty numbers_the_rows(std::string_view name, std::span<const double> values);

}  // namespace mlpfleet::nn

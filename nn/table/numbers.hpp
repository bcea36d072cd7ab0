#pragma once

#include <optional>
#include <string_view>

namespace mlpfleet::nn {

/// The value of `text`, whose decimal mark is `decimal`: a point or a comma. The other of the two
/// may group thousands. What is too small for a double is 0, and what is too large is infinite.
std::optional<double> parse_number(std::string_view text, char decimal);

/// The same with a point, or failing that with a comma.
std::optional<double> parse_number(std::string_view text);

/// For text like 1,234 or -12.500, whose mark could as well group thousands, that mark; else 0.
char ambiguous_mark(std::string_view text);

/// Whether `text` is digits alone, after any sign.
bool is_digits(std::string_view text);

/// True and false, as Python, R and JSON write them.
std::optional<bool> parse_truth(std::string_view text);

/// Whether `text` is empty, or is NA, NaN or another mark that programs write for no value.
bool marks_missing_value(std::string_view text);

}  // namespace mlpfleet::nn

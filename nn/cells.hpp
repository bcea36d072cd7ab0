#pragma once

// What the text of a cell stands for.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// The same, and Python's None and NaT. Among targets, None may well name a class.
bool marks_missing_input(std::string_view text);

/// The words of "PassengerId" or "Unnamed: 0", in lower case.
std::vector<std::string> words_of(std::string_view text);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// `text` in quotes for a message: shortened, and without control characters.
std::string quote(std::string_view text);

}  // namespace mlpfleet::nn

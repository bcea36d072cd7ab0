#include "nn/cells.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace mlpfleet::nn {
namespace {

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<double> parse_plain(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  if (error == std::errc{}) return value;
  const std::size_t exponent = text.find_first_of("eE");
  const bool tiny = exponent == std::string_view::npos ? without_sign(text).find('.') <= 1
                                                       : text[exponent + 1] == '-';
  return std::copysign(tiny ? 0 : HUGE_VAL, text.front() == '-' ? -1 : 1);
}

/// As in 1,234,567: up to three digits, and then groups of three.
bool is_grouped(std::string_view digits, char mark) {
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits.front() == '0') return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if ((digits.size() - at) % 4 == 0 ? digits[at] != mark : !is_digit(digits[at])) return false;
  }
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (decimal == '.') {
    if (const auto value = parse_plain(text)) return value;
  }
  const char grouping = decimal == '.' ? ',' : '.';
  std::string plain(text);
  if (const std::size_t last = text.rfind(grouping); last != std::string_view::npos) {
    const std::string_view whole = text.substr(0, text.find(decimal));
    if (last > whole.size() || !is_grouped(without_sign(whole), grouping)) return std::nullopt;
    std::erase(plain, grouping);
  }
  std::replace(plain.begin(), plain.end(), decimal, '.');
  return parse_plain(plain);
}

std::optional<double> parse_number(std::string_view text) {
  const std::optional<double> value = parse_number(text, '.');
  return value ? value : parse_number(text, ',');
}

char ambiguous_mark(std::string_view text) {
  text = without_sign(text);
  if (text.size() < 5 || text.size() > 7) return 0;
  const char mark = text[text.size() - 4];
  return (mark == '.' || mark == ',') && is_grouped(text, mark) ? mark : '\0';
}

bool is_digits(std::string_view text) {
  text = without_sign(text);
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

std::optional<bool> parse_truth(std::string_view text) {
  if (text == "True" || text == "TRUE" || text == "true") return true;
  if (text == "False" || text == "FALSE" || text == "false") return false;
  return std::nullopt;
}

bool marks_missing_value(std::string_view text) {
  constexpr std::string_view kMarks[] = {
      "",    "NA",   "N/A", "n/a", "NaN",  "nan",   "NULL",  "null",   "-nan",    "-NaN",
      "#NA", "<NA>", "?",   "\\N", "#N/A", "#REF!", "#NUM!", "#NAME?", "#DIV/0!", "#VALUE!"};
  return std::find(std::begin(kMarks), std::end(kMarks), text) != std::end(kMarks);
}

bool marks_missing_input(std::string_view text) {
  return marks_missing_value(text) || text == "None" || text == "NaT";
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : text) {
    const bool starts = !std::isalnum(before) || (std::islower(before) && std::isupper(letter));
    if (std::isalnum(letter) && starts) words.emplace_back();
    if (std::isalnum(letter)) words.back() += static_cast<char>(std::tolower(letter));
    before = letter;
  }
  return words;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Whole letters.
  std::string excerpt(text.substr(0, size));
  std::replace_if(
      excerpt.begin(), excerpt.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return '"' + excerpt + (size < text.size() ? "...\"" : "\"");
}

}  // namespace mlpfleet::nn

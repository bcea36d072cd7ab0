#include "nn/categories.hpp"

#include <charconv>
#include <cmath>

#include "nn/cells.hpp"

namespace mlpfleet::nn {

std::string category_name(double number) {
  if (std::isnan(number)) return "";
  char digits[32];
  const bool is_short = std::abs(number) < 1e20 && number == std::trunc(number);
  const auto format = is_short ? std::chars_format::fixed : std::chars_format::general;
  return {digits, std::to_chars(digits, digits + sizeof digits, number + 0.0, format).ptr};
}

std::string loose_key(std::string_view text) {
  // Longer codes may differ in digits that a double lacks. Fractions may have passed through fp32.
  if (const auto number = parse_number(text); number && std::abs(*number) < 0x1p53) {
    return category_name(*number == std::trunc(*number) ? *number : static_cast<float>(*number));
  }
  if (const auto truth = parse_truth(text)) return *truth ? "1" : "0";
  std::string key(text.substr(0, text.size() - (text.size() > 1 && text.ends_with('.') ? 1 : 0)));
  for (char& letter : key) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return key;
}

CategoryIndex::CategoryIndex(const std::vector<std::string>& categories) {
  for (std::size_t place = 0; place < categories.size(); ++place) {
    exact_.emplace(categories[place], place);
    const auto [entry, is_new] = loose_.emplace(loose_key(categories[place]), place);
    if (!is_new) entry->second = categories.size();
  }
}

std::size_t CategoryIndex::find(std::string_view text) const {
  if (const auto exact = exact_.find(text); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(loose_key(text));
  return loose != loose_.end() ? loose->second : exact_.size();
}

}  // namespace mlpfleet::nn

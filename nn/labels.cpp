#include <algorithm>
#include <charconv>
#include <string_view>

#include "mlpfleet/model.hpp"

namespace mlpfleet {
namespace {

/// Of any length, but without a plus sign or leading zeros.
bool is_integer(std::string_view name) {
  if (name == "0") return true;
  if (name.starts_with('-')) name.remove_prefix(1);
  return !name.empty() && name.front() != '0' &&
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

/// As in 2, 2.0 and 2.5, but not 2.50, nor more digits than a double holds.
bool is_real(const std::string& name) {
  double value = 0;
  std::from_chars(name.data(), name.data() + name.size(), value);
  char digits[32];
  const auto [end, error] =
      std::to_chars(digits, digits + sizeof digits, value, std::chars_format::fixed);
  const std::string shortest(digits, error == std::errc{} ? end : digits);
  return name == shortest || name == shortest + ".0";
}

}  // namespace

LabelType label_type_of(const std::vector<std::string>& names) {
  const auto is_boolean = [](const std::string& name) { return name == "True" || name == "False"; };
  if (names.empty()) return LabelType::text;
  if (std::ranges::all_of(names, is_boolean)) return LabelType::boolean;
  if (std::ranges::all_of(names, is_integer)) return LabelType::integer;
  return std::ranges::all_of(names, is_real) ? LabelType::real : LabelType::text;
}

}  // namespace mlpfleet

#pragma once

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

#include "mlpfleet/error.hpp"

namespace mlpfleet::tool {

/// In base 10 alone. CLI11's own conversion takes 010 for octal, and "true" for 1.
template <class Number>
Number read_number(const std::string& option, std::string_view text) {
  const char* const end = text.data() + text.size();
  Number value{};
  const auto [stop, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (error == std::errc{} && stop == end) return value;
  const char* const wanted = error == std::errc::result_out_of_range ? "a number within its range"
                             : std::is_floating_point_v<Number>      ? "a number"
                             : std::is_signed_v<Number>              ? "a whole number"
                                                                     : "a whole number, 0 or more";
  throw InvalidInput(fmt::format("{} must be {}, not \"{}\"", option, wanted, text));
}

}  // namespace mlpfleet::tool

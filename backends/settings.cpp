#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "mlpfleet/error.hpp"
#include "mlpfleet/shape.hpp"

namespace mlpfleet {
namespace {

/// The shortest text that reads back as the value, in fp32 if that holds it.
std::string shortest_text(double value) {
  char text[32];
  const auto single = static_cast<float>(value);
  if (std::abs(value) < 1e15 && value == std::trunc(value))
    return std::to_string(std::llround(value));
  return {text, single == value ? std::to_chars(text, std::end(text), single).ptr
                                : std::to_chars(text, std::end(text), value).ptr};
}

}  // namespace

std::string describe_range(const ValueRange& range) {
  if (range.words != nullptr) return range.words;
  if (range.choices.empty()) {
    return "a whole number from " + shortest_text(range.lowest) + " to " +
           shortest_text(range.highest);
  }
  std::string names;
  for (const std::string name : range.choices)
    names += (names.empty() ? "\"" : ", \"") + name + '"';
  return "one of [" + names + "]";
}

void check_in_range(const char* name, const ValueRange& range, double value) {
  if (range.holds(value)) return;
  throw InvalidInput(std::string(name) + " must be " + describe_range(range) + ", not " +
                     shortest_text(value));
}

int choose(const char* name, std::span<const char* const> names, std::string_view given) {
  const auto found = std::ranges::find(names, given);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  throw InvalidInput(std::string(name) + " must be " + describe_range(ValueRange::one_of(names)) +
                     ", not \"" + std::string(given) + '"');
}

void check(const TrainingSettings& settings) {
  for_each_setting(settings, [](auto member, const SettingInfo& setting) {
    check_in_range(setting.name, setting.range, static_cast<double>(member));
  });
}

}  // namespace mlpfleet

#include "sim/design/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "mlpfleet/error.hpp"
#include "sim/design/fields.hpp"
#include "sim/design/limits.hpp"

namespace mlpfleet::sim {
namespace {

constexpr std::string_view kOfScenarios = "scenario.";

std::vector<Field> fields_of(Variant& variant) { return fields(variant.settings); }
std::vector<Field> fields_of(ScenarioDescription& scenario) { return fields(scenario); }

/// Gives a copy of `item` the value, and a name that says so.
template <class Named>
Named with_value(const Entry& entry, Named item, const std::string& key, const Value& value) {
  std::vector<std::string> known;
  for (const Field& field : fields_of(item)) {
    known.push_back(field.key);
    if (field.key != key) continue;
    try {
      field.read(value);
    } catch (const InvalidInput& error) {
      entry.refuse(fmt::format("in the sweep, {} {}", key, error.what()));
    }
    std::string text = field.write();
    if (text.empty())
      entry.refuse(fmt::format("cannot sweep {}, since {} has none", swept_key(entry), item.name));
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '"'; });
    item.name =
        fmt::format("{}{}={}", item.name == kDefaultVariant ? "" : item.name + " ", key, text);
    if (item.name.size() > kMaxNameBytes)
      entry.refuse(fmt::format("the sweep makes a name of over {} bytes", kMaxNameBytes));
    return item;
  }
  const std::string suggestion = nearest(key, known);
  const std::string prefix(key == swept_key(entry) ? "" : kOfScenarios);
  entry.refuse(
      fmt::format("cannot sweep {}; {}", swept_key(entry),
                  suggestion.empty()
                      ? "it takes a variant's keys, and a scenario's as scenario.KEY. n has `sizes`"
                      : "the nearest known key is " + prefix + suggestion));
}

template <class Named>
void multiply(const Entry& entry, const std::string& key, std::vector<Named>& items, int most) {
  const auto* values = entry.value.as<std::vector<Value>>();
  if (values == nullptr || values->empty())
    entry.refuse("a sweep must give its key a list of values");
  if (std::cmp_greater(items.size() * values->size(), most))
    entry.refuse(fmt::format("the sweep makes over {} variants or scenarios", most));
  std::vector<Named> copies;
  std::set<std::string> names;
  for (const Named& item : items) {
    for (const Value& value : *values) {
      copies.push_back(with_value(entry, item, key, value));
      if (!names.insert(copies.back().name).second)
        entry.refuse("the sweep has " + copies.back().name + " twice");
    }
  }
  items = std::move(copies);
}

}  // namespace

std::string swept_key(const Entry& entry) {
  return fmt::format("{}", fmt::join(std::span(entry.path).subspan(1), "."));
}

std::string unswept_name(std::string name) {
  const std::size_t equals = name.find('=');
  if (equals == std::string::npos) return name;
  const std::size_t space = name.rfind(' ', equals);
  return space == std::string::npos ? std::string(kDefaultVariant) : name.substr(0, space);
}

std::vector<Variant> swept(std::span<const Entry> sweeps, const Variant& variant) {
  std::vector<Variant> variants = {variant};
  for (const Entry& entry : sweeps) {
    const std::string key = swept_key(entry);
    if (!key.starts_with(kOfScenarios)) multiply(entry, key, variants, kMaxVariants);
  }
  return variants;
}

std::vector<ScenarioDescription> swept(std::span<const Entry> sweeps,
                                       const ScenarioDescription& scenario) {
  std::vector<ScenarioDescription> scenarios = {scenario};
  for (const Entry& entry : sweeps) {
    const std::string key = swept_key(entry);
    if (key.starts_with(kOfScenarios))
      multiply(entry, key.substr(kOfScenarios.size()), scenarios, kMaxScenarios);
  }
  return scenarios;
}

}  // namespace mlpfleet::sim

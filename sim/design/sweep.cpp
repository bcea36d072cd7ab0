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
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '"'; });
    item.name =
        fmt::format("{}{}={}", item.name == kDefaultVariant ? "" : item.name + " ", key, text);
    if (item.name.size() > kMaxNameBytes)
      entry.refuse(fmt::format("the sweep makes a name of over {} bytes", kMaxNameBytes));
    return item;
  }
  const std::string suggestion = nearest(key, known);
  entry.refuse(
      fmt::format("cannot sweep {}; {}", swept_key(entry),
                  suggestion.empty()
                      ? "it takes a variant's keys, and a scenario's as scenario.KEY. n has `sizes`"
                      : "the nearest known key is " + suggestion));
}

template <class Named>
void multiply(const Entry& entry, const std::string& key, std::vector<Named>& items, int most) {
  const auto* values = entry.value.as<std::vector<Value>>();
  if (values == nullptr || values->empty())
    entry.refuse("a sweep must give its key a list of values");
  if (std::cmp_greater(items.size() * values->size(), most))
    entry.refuse(fmt::format("the sweep makes over {} variants or scenarios", most));
  std::vector<Named> swept;
  std::set<std::string> names;
  for (const Named& item : items) {
    for (const Value& value : *values) {
      swept.push_back(with_value(entry, item, key, value));
      if (!names.insert(swept.back().name).second)
        entry.refuse("the sweep has " + swept.back().name + " twice");
    }
  }
  items = std::move(swept);
}

}  // namespace

std::string swept_key(const Entry& entry) {
  return fmt::format("{}", fmt::join(std::span(entry.path).subspan(1), "."));
}

void apply_sweep(const Entry& entry, Design& design) {
  constexpr std::string_view kOfScenarios = "scenario.";
  const std::string key = swept_key(entry);
  if (key.starts_with(kOfScenarios))
    return multiply(entry, key.substr(kOfScenarios.size()), design.scenarios, kMaxScenarios);
  multiply(entry, key, design.variants, kMaxVariants);
}

}  // namespace mlpfleet::sim

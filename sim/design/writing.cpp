#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/design/fields.hpp"
#include "sim/design/study_file.hpp"

namespace mlpfleet::sim {
namespace {

template <class Named>
std::string names_text(const std::vector<Named>& list) {
  std::vector<std::string> names;
  for (const Named& item : list) names.push_back(toml_string(item.name));
  return fmt::format("[{}]", fmt::join(names, ", "));
}

/// A line for each field in use whose value is not that of the same field in `inherited`.
std::string assignments(const std::vector<Field>& own, const std::vector<Field>& inherited = {}) {
  std::string lines;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const std::string value = own[i].write();
    if (!value.empty() && (inherited.empty() || value != inherited[i].write())) {
      lines += fmt::format("{} = {}\n", own[i].key, value);
    }
  }
  return lines;
}

/// The fields of one table, keyed within it. "" is the top of the file.
std::vector<Field> fields_in(const std::string& table, Design& design) {
  std::vector<Field> chosen;
  for (const std::vector<Field>& list : {fields(design), fields(design.settings)}) {
    for (Field field : list) {
      const std::size_t dot = field.key.find('.');
      if ((dot == std::string::npos ? "" : field.key.substr(0, dot)) != table) continue;
      field.key.erase(0, dot + 1);
      chosen.push_back(std::move(field));
    }
  }
  return chosen;
}

}  // namespace

std::string to_toml(const Design& design) {
  Design own = design;  // Fields refer to members that they can change.
  std::string text = fmt::format("scenarios = {}\n", names_text(own.scenarios));
  text += assignments(fields_in("", own));
  for (const char* table :
       {"network", "training", "validation", "retraining", "evaluation", "rates"}) {
    text += fmt::format("\n[{}]\n{}", table, assignments(fields_in(table, own)));
  }
  Design blank;
  const std::string search = assignments(fields_in("search", own), fields_in("search", blank));
  if (!search.empty()) text += "\n[search]\n" + search;

  for (ScenarioDescription& scenario : own.scenarios) {
    text +=
        fmt::format("\n[scenario.{}]\n{}", toml_key(scenario.name), assignments(fields(scenario)));
  }
  for (Variant& variant : own.variants) {
    const std::string changes = assignments(fields(variant.settings), fields(own.settings));
    if (own.variants.size() > 1 || variant.name != kDefaultVariant || !changes.empty()) {
      text += fmt::format("\n[variant.{}]\n{}", toml_key(variant.name), changes);
    }
  }
  return text;
}

}  // namespace mlpfleet::sim

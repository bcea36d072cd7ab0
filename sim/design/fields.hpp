#pragma once

// Every key of a study file, once. Reading, writing and comparing designs all go by these lists.

#include <functional>
#include <string>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/design/document.hpp"

namespace mlpfleet::sim {

/// A key, tied to the member that holds its value.
struct Field {
  std::string key;
  /// Throws `InvalidInput` with what the value must be: "must be true or false".
  std::function<void(const Value&)> read;
  /// TOML text; empty where the key is not in use.
  std::function<std::string()> write;
  bool changes_runs = true;
};

/// The study's own keys, but for the lists of scenarios and variants.
std::vector<Field> fields(Design& design);
std::vector<Field> fields(Settings& settings);
std::vector<Field> fields(ScenarioDescription& scenario);

/// As in "training.l1".
std::string key_of(const SettingInfo& setting);

/// Reads a list of names, throwing as `Field::read` does.
std::vector<std::string> read_names(const Value& value);

}  // namespace mlpfleet::sim

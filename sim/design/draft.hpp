#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/design/document.hpp"

namespace mlpfleet::sim {

/// A design while files and options are laid over each other, the later winning.
class Draft {
 public:
  /// A scenario that a file defines replaces any earlier one of its name. A file that defines
  /// scenarios and lists none runs its own.
  void apply_file(const std::vector<Entry>& entries);
  /// Changes one key. Throws `InvalidInput` with the entry's place.
  void apply(const Entry& entry);

  [[nodiscard]] const std::map<std::string, ScenarioDescription>& known_scenarios() const {
    return known_scenarios_;
  }
  [[nodiscard]] std::vector<std::string> variant_names() const;
  /// Resolves the names, but checks no limits.
  [[nodiscard]] Design finish() const;

 private:
  /// A list of names, with the place to blame for one that is unknown.
  struct Selection {
    std::vector<std::string> names;
    std::string place;
  };
  /// Variants override the final settings, so their entries wait.
  struct PendingVariant {
    std::string name;
    std::vector<Entry> entries;
  };

  void apply_to_scenario(const Entry& entry);
  void apply_to_variant(const Entry& entry);
  [[nodiscard]] std::vector<Variant> finish_variants() const;

  Design design_;
  std::map<std::string, ScenarioDescription> known_scenarios_;
  Selection scenarios_;
  std::vector<PendingVariant> known_variants_;
  std::vector<Entry> sweeps_;
  Selection variants_;  ///< Empty for all.
};

}  // namespace mlpfleet::sim

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mlpfleet/error.hpp"
#include "sim/design/study_file.hpp"
#include "support/files.hpp"
#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

/// SCENARIO, --study and --seed, for the commands that look at one scenario.
struct ScenarioChoice {
  std::string name;
  std::string study = "thesis";
  std::optional<long> seed;

  /// These, followed by a command's own options.
  std::vector<Option> before(std::vector<Option> own) {
    own.insert(own.begin(), {{"SCENARIO", &name,
                              "A built-in scenario, or one that the study file defines", kRequired},
                             {"--study", &study, "A study file or a preset"},
                             {"--seed", &seed, "In place of the study's seed"}});
    return own;
  }

  /// The study, with this scenario alone.
  [[nodiscard]] sim::Design load() const {
    sim::Design design =
        sim::load_design(study, {.scenarios = {name}, .seed = seed}, support::read_file_if_present);
    if (design.scenarios.size() > 1) {
      throw InvalidInput("the study sweeps " + name + "; name one of its values, such as \"" +
                         design.scenarios.front().name + '"');
    }
    return design;
  }
};

}  // namespace mlpfleet::tool

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/design/study_file.hpp"
#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

/// A preset or study file, the options that change it, and the folder for its results.
struct DesignChoice {
  std::string source;
  std::string out;
  sim::Overrides overrides;

  /// These options, followed by a command's own.
  std::vector<Option> before(std::vector<Option> own);
  [[nodiscard]] sim::Design load() const;
  /// --out, or results/NAME.
  [[nodiscard]] std::filesystem::path folder() const;
};

}  // namespace mlpfleet::tool

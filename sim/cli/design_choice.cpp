#include "sim/cli/design_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace mlpfleet::cli {

std::vector<Option> DesignChoice::before(std::vector<Option> own) {
  std::vector<Option> all = {
      {"STUDY", &source,
       fmt::format("A study file, or a preset: {}", fmt::join(sim::preset_names(), ", ")),
       kRequired},
      {"--out", &out, "The folder for the results; by default results/NAME"},
      {"--scenarios", CommaList<std::string>{&overrides.scenarios}, "Such as A2,B1"},
      {"--variants", CommaList<std::string>{&overrides.variants}, "Only these of the variants"},
      {"--sizes", CommaList<int>{&overrides.sizes}, "Training set sizes, such as 4096,8192"},
      {"--replications", &overrides.replications, "Training sets for each scenario and size"},
      {"--seed", &overrides.seed, "Of every random stream"},
      {"--set", &overrides.assignments, "Any key of a study file, such as training.l1=0"},
  };
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

std::filesystem::path DesignChoice::folder() const {
  if (!out.empty()) return out;
  return "results" / std::filesystem::path(source).stem();
}

}  // namespace mlpfleet::cli

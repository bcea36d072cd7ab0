#include "tool/commands/design_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mlpfleet/error.hpp"
#include "support/files.hpp"

namespace mlpfleet::tool {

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

sim::Design DesignChoice::load() const {
  // 16,384,32,768 rises and falls, with three digits in every second place.
  const std::vector<int>& sizes = overrides.sizes;
  bool has_thousands_marks = sizes.size() % 2 == 0 && !std::ranges::is_sorted(sizes) &&
                             !std::ranges::is_sorted(sizes, std::greater{});
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    has_thousands_marks &= sizes[i] < 1000 && (i % 2 == 0 || sizes[i] >= 100);
  }
  if (has_thousands_marks) {
    throw InvalidInput(
        "in --sizes a comma separates numbers; write them in order, and without thousands marks");
  }
  return sim::load_design(source, overrides, support::read_file_if_present);
}

std::filesystem::path DesignChoice::folder() const {
  if (!out.empty()) return out;
  return "results" / std::filesystem::path(source).stem();
}

}  // namespace mlpfleet::tool

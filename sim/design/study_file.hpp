#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/design/design.hpp"

namespace mlpfleet::sim {

inline constexpr std::size_t kMaxStudyFileBytes = 1 << 20;

/// What a command line changes in a study file. Empty members change nothing.
struct Overrides {
  std::vector<std::string> assignments;  ///< "training.l1=0"
  std::vector<std::string> scenarios;
  std::vector<std::string> variants;
  std::vector<int> sizes;
  std::optional<long> replications;
  std::optional<long> seed;
};

std::vector<std::string> preset_names();

/// Gives the text of a file of at most `max_bytes`, or nothing if there is no such file.
using FileReader =
    std::function<std::optional<std::string>(const std::filesystem::path&, std::size_t max_bytes)>;

/// Reads a preset, or with `read` a file, and checks the design. A fault throws `InvalidInput` with
/// its place.
Design load_design(const std::string& preset_or_path, const Overrides& overrides = {},
                   const FileReader& read = {});

/// The same from stored text, which can extend presets only. What it leaves out is as in `thesis`.
/// `origin` names it in messages.
Design parse_design(std::string_view text, const std::string& origin,
                    const Overrides& overrides = {});

/// A study file that gives this design again and relies on no default or preset.
std::string to_toml(const Design& design);

/// Whether the scenario is one of those built in, under its own name and unchanged.
bool is_built_in(const ScenarioDescription& scenario);

}  // namespace mlpfleet::sim

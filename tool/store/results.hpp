#pragma once

// Reading a study's folder.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/study/run.hpp"
#include "sim/study/schedule.hpp"
#include "tool/store/database.hpp"

namespace mlpfleet::tool {

/// Reads "2/4". Throws `InvalidInput`.
sim::Shard parse_shard(const std::string& text);

/// What a study's folder says of itself.
struct StudyHeader {
  std::filesystem::path folder;
  sim::Design design;    ///< `to_toml` gives the file that repeats it.
  std::string version;   ///< Of the mlpfleet that began the study.
  std::string baseline;  ///< The baseline backend that computed it; empty for our own.
  sim::Shard shard;
};

/// A study's folder, finished or not.
struct StudyResults : StudyHeader {
  std::vector<sim::Run> runs;                        ///< Those finished, ordered by key.
  std::map<sim::RunKey, sim::KeptNetwork> networks;  ///< Of the replications numbered 0.
};

/// Each changes nothing, and works while the study runs. Throws `InvalidInput` if `folder` holds no
/// study, a damaged one or one of a newer format.
StudyResults read_study(const std::filesystem::path& folder);
StudyHeader read_header(const std::filesystem::path& folder);
Database open_for_reading(const std::filesystem::path& folder);
/// The same from a file that is open already.
StudyResults read_study(Database& file);
StudyHeader read_header(Database& file);

/// Visits the networks that the folder keeps, of every replication or of one.
void for_each_network(const std::filesystem::path& folder, std::optional<int> replication,
                      const std::function<void(const sim::RunKey&, sim::KeptNetwork)>& visit);

}  // namespace mlpfleet::tool

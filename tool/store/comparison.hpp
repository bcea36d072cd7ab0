#pragma once

// The folder of a study whose data and methods are a Python program's. That program computes the
// runs, so the folder knows of them only by name.

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/design/design.hpp"
#include "tool/store/database.hpp"
#include "tool/store/folder_lock.hpp"

namespace mlpfleet::tool {

/// A value, as text, for each condition's name.
using Condition = std::map<std::string, std::string>;

/// Every method runs at every combination of the conditions' values. Lists are in the user's order.
struct Outline {
  std::vector<std::pair<std::string, std::vector<std::string>>> conditions;
  std::vector<std::string> methods;
  int replications = 0;
  sim::RateOptions rates;
  /// What the results depend on, for the program to compare when it resumes.
  std::map<std::string, std::string> settings;

  /// The last condition varies fastest.
  [[nodiscard]] std::vector<Condition> combinations() const;
  /// Names and sizes alone: a variant for each method, and the scenarios and sizes of `place_of`.
  /// Throws `InvalidInput` past the limits of a study, or if two combinations have one place.
  [[nodiscard]] sim::Design design() const;
};

/// The scenario, such as "law=normal p=10", and the value of the condition n, or 0 without one.
std::pair<std::string, int> place_of(const Condition& condition);

struct ComparedRun : sim::RunRisks {
  std::string error;  ///< Why it failed.
};

struct Comparison {
  std::filesystem::path folder;
  std::string version;  ///< Of the mlpfleet that began it.
  Outline outline;
  std::vector<ComparedRun> runs;  ///< Ordered by scenario, method, n and replication.
};

/// Nothing if the folder's study is one of the command's. It throws as `read_study` does.
std::optional<Comparison> read_comparison(const std::filesystem::path& folder);

/// The folder, open for writing by this process alone. It stays as it is until the first `put`.
class ComparisonStore {
 public:
  /// Throws `InvalidInput` if the folder is in use, or holds other results.
  explicit ComparisonStore(const std::filesystem::path& folder);

  /// Without runs or methods before the first `put`.
  [[nodiscard]] Comparison read();
  /// Each returns once the change is on the disk. The first must be of an outline.
  void put(const Outline& outline);
  void put(std::span<const ComparedRun> runs);
  /// Deletes the runs of these methods.
  void forget(std::span<const std::string> methods);

 private:
  std::filesystem::path folder_;
  FolderLock lock_;
  std::optional<Database> database_;
};

}  // namespace mlpfleet::tool

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tool/store/store.hpp"

namespace mlpfleet::tool {

/// Studies or shards of one design, read and found to agree.
class Merger {
 public:
  /// Changes nothing. Throws `InvalidInput` if two designs differ, or two results of one run.
  /// A study that `out` already holds takes part too.
  Merger(const std::vector<std::filesystem::path>& folders, const std::filesystem::path& out);

  /// The design that covers them all.
  [[nodiscard]] const sim::Design& design() const { return whole_.design; }
  [[nodiscard]] const std::string& baseline() const { return whole_.baseline; }

  /// Copies the runs and their kept networks. The order of the folders changes no run.
  void write(Store& store) const;

  /// For people: what the whole study still lacks, by cell and by shard. Empty if nothing.
  [[nodiscard]] std::string missing() const;

 private:
  std::vector<StudyHeader> parts_;
  StudyResults whole_;
};

}  // namespace mlpfleet::tool

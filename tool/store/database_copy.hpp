#pragma once

#include <filesystem>

#include "support/files.hpp"

namespace mlpfleet::tool {

/// A private copy of an SQLite file and its journal, as they were at one moment.
///
/// Between the machines of a cluster, SQLite's locks may go unseen. A reader of the file itself
/// would then take a running writer's journal for a dead one's, and undo its work. Copying takes no
/// lock and changes nothing, so it can neither harm the writer nor hold it up.
class DatabaseCopy {
 public:
  /// Copies again for as long as the writer interferes. Throws `std::runtime_error`.
  explicit DatabaseCopy(const std::filesystem::path& database);

  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "copy"; }

 private:
  support::TemporaryFolder folder_;
};

}  // namespace mlpfleet::tool

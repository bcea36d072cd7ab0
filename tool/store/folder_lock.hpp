#pragma once

#include <filesystem>
#include <thread>

#include "support/file_lock.hpp"

namespace mlpfleet::tool {

/// Creates a folder if need be, and keeps other mlpfleet processes from writing its database.
///
/// Some shared file systems keep each machine's locks to itself. So the holder also signs the lock
/// file every second, and a newcomer who finds a signature watches whether it changes.
class FolderLock {
 public:
  /// Throws `InvalidInput` if another process holds the folder.
  explicit FolderLock(const std::filesystem::path& folder);

 private:
  support::FileLock lock_;
  std::jthread signer_;
};

}  // namespace mlpfleet::tool

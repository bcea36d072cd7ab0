#pragma once

#include <filesystem>
#include <string>

namespace mlpfleet::support {

/// An exclusive lock on a file, which is made if need be. The system releases it however the
/// process ends.
class FileLock {
 public:
  /// With `waits` it waits for another holder. Otherwise `is_held` tells whether it succeeded.
  FileLock(const std::filesystem::path& file, bool waits);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  [[nodiscard]] bool is_held() const { return held_; }
  /// A few bytes in the file, which processes on other machines can read too.
  [[nodiscard]] static std::string note_in(const std::filesystem::path& file);
  void leave_note(const std::string& note) const;

 private:
  int descriptor_;
  bool held_;
};

}  // namespace mlpfleet::support

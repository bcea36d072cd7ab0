#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/files.hpp"

namespace mlpfleet::support {

// NFS locks only a file that is open for writing, so a folder itself will not do.
FileLock::FileLock(const std::filesystem::path& file, bool waits)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
      held_(descriptor_ >= 0 && flock(descriptor_, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0) {
  if (held_ || errno == EWOULDBLOCK) return;
  const std::error_code error(errno, std::generic_category());
  if (descriptor_ >= 0) close(descriptor_);
  throw std::system_error(
      error, (descriptor_ < 0 ? "cannot write to " : "cannot lock ") + file.parent_path().string());
}

FileLock::~FileLock() { close(descriptor_); }

std::string FileLock::note_in(const std::filesystem::path& file) { return read_start(file, 512); }

// A note only helps where locks fail, so a full disk is for the next real write to report.
void FileLock::leave_note(const std::string& note) const {
  if (pwrite(descriptor_, note.data(), note.size(), 0) >= 0 &&
      ftruncate(descriptor_, static_cast<off_t>(note.size())) == 0) {
    fdatasync(descriptor_);
  }
}

}  // namespace mlpfleet::support

#include "sim/store/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <sstream>
#include <system_error>

#include "mlpfleet/error.hpp"
#include "nn/files.hpp"

namespace mlpfleet::sim {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenSignatures = 1s;
constexpr auto kSilenceOfTheDead = 4s;

std::filesystem::path lock_file_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error == std::errc::not_a_directory || error == std::errc::file_exists) {
    throw InvalidInput(folder.string() + " is not a folder");
  }
  if (error) throw std::system_error(error, "cannot write to " + folder.string());
  return folder / ".lock";
}

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

bool someone_is_signing(const std::filesystem::path& file) {
  const std::string signature = FileLock::note_in(file);
  std::string host;
  pid_t process = 0;
  if (!(std::istringstream(signature) >> host >> process)) return false;
  for (auto waited = 0ms; waited < kSilenceOfTheDead; waited += 100ms) {
    if (host == host_name() && kill(process, 0) != 0 && errno == ESRCH) return false;
    std::this_thread::sleep_for(100ms);
    if (const std::string now = FileLock::note_in(file); now != signature) return !now.empty();
  }
  return false;
}

}  // namespace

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

std::string FileLock::note_in(const std::filesystem::path& file) {
  return nn::read_start(file, 512);
}

// A note only helps where locks fail, so a full disk is for the next real write to report.
void FileLock::leave_note(const std::string& note) const {
  if (pwrite(descriptor_, note.data(), note.size(), 0) >= 0 &&
      ftruncate(descriptor_, static_cast<off_t>(note.size())) == 0) {
    fdatasync(descriptor_);
  }
}

FolderLock::FolderLock(const std::filesystem::path& folder) : lock_(lock_file_in(folder), false) {
  if (!lock_.is_held() || someone_is_signing(lock_file_in(folder))) {
    throw InvalidInput("another mlpfleet process is using " + folder.string());
  }
  signer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock guard(mutex);
    std::condition_variable_any never_notified;
    for (long count = 0; !stop.stop_requested(); ++count) {
      lock_.leave_note(fmt::format("{} {} {}\n", host_name(), getpid(), count));
      never_notified.wait_for(guard, stop, kBetweenSignatures, [] { return false; });
    }
    lock_.leave_note("");
  });
}

}  // namespace mlpfleet::sim

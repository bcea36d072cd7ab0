#include "tool/store/folder_lock.hpp"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <sstream>
#include <system_error>

#include "mlpfleet/error.hpp"
#include "support/process.hpp"

namespace mlpfleet::tool {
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

bool someone_is_signing(const std::filesystem::path& file) {
  const std::string signature = support::FileLock::note_in(file);
  std::string host;
  int process = 0;
  if (!(std::istringstream(signature) >> host >> process)) return false;
  for (auto waited = 0ms; waited < kSilenceOfTheDead; waited += 100ms) {
    if (host == support::host_name() && support::has_ended(process)) return false;
    std::this_thread::sleep_for(100ms);
    if (const std::string now = support::FileLock::note_in(file); now != signature)
      return !now.empty();
  }
  return false;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder) : lock_(lock_file_in(folder), false) {
  if (!lock_.is_held() || someone_is_signing(lock_file_in(folder))) {
    throw InvalidInput("another mlpfleet process is using " + folder.string());
  }
  signer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock guard(mutex);
    std::condition_variable_any never_notified;
    for (long count = 0; !stop.stop_requested(); ++count) {
      lock_.leave_note(
          fmt::format("{} {} {}\n", support::host_name(), support::process_id(), count));
      never_notified.wait_for(guard, stop, kBetweenSignatures, [] { return false; });
    }
    lock_.leave_note("");
  });
}

}  // namespace mlpfleet::tool

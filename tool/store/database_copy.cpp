#include "tool/store/database_copy.hpp"

#include <array>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/files.hpp"

namespace mlpfleet::tool {
namespace {

namespace fs = std::filesystem;

/// The file comes first: its journal then covers every page that changed while it was copied.
/// Folders of release 0.1 may have a write-ahead log instead.
constexpr std::array kParts = {"", "-journal", "-wal"};

/// Differs after any transaction. The file's header counts the commits, and a journal's is random.
std::array<std::string, kParts.size()> headers_of(const fs::path& database) {
  constexpr std::size_t kHeaderBytes = 100;
  std::array<std::string, kParts.size()> headers;
  for (std::size_t part = 0; part < kParts.size(); ++part) {
    headers[part] = support::read_start(database.string() + kParts[part], kHeaderBytes);
  }
  return headers;
}

bool copy_undisturbed(const fs::path& database, const fs::path& copy) {
  const auto before = headers_of(database);
  for (std::size_t part = 0; part < kParts.size(); ++part) {
    const std::string to = copy.string() + kParts[part];
    fs::remove(to);
    if (part > 0 && before[part].empty()) continue;
    std::error_code error;
    fs::copy_file(database.string() + kParts[part], to, error);
    if (error && headers_of(database) != before) return false;
    if (error) throw std::system_error(error, "cannot copy " + database.string() + " to " + to);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
  }
  return headers_of(database) == before;
}

}  // namespace

DatabaseCopy::DatabaseCopy(const fs::path& database) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::minutes(2);
  while (!copy_undisturbed(database, path())) {
    if (Clock::now() > deadline) {
      throw std::runtime_error(database.string() + " changes too often to be read; try later");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace mlpfleet::tool

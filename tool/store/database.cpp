#include "tool/store/database.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>

#include "mlpfleet/error.hpp"
#include "support/files.hpp"
#include "tool/store/database_copy.hpp"

namespace mlpfleet::tool {
namespace {

/// How long another program that reads the file may hold a commit up.
constexpr int kBusyTimeoutMs = 500;
constexpr std::size_t kSmallestPage = 512;

[[noreturn]] void throw_damaged(const std::filesystem::path& path, const std::string& reason) {
  throw InvalidInput(
      fmt::format("{} is damaged ({}) and was left as it is; restore a copy, or use another folder",
                  path.string(), reason));
}

std::unique_ptr<SQLite::Database> connect(const std::filesystem::path& file) {
  // SQLite's default is to sync fully.
  return std::make_unique<SQLite::Database>(std::filesystem::absolute(file).string(),
                                            SQLite::OPEN_READWRITE, kBusyTimeoutMs);
}

/// Runs `work`, and turns SQLite's errors into ones that name the file.
void translating(const std::filesystem::path& path, Database::Access access,
                 const std::function<void()>& work) {
  try {
    work();
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode();
    // SQLITE_ERROR is a table or column that the format has and the file lacks.
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
      throw_damaged(path, error.what());
    }
    if (access == Database::Access::read) {
      throw std::runtime_error(fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
    throw std::runtime_error(fmt::format(
        "cannot write {}: {}{}. What was stored is safe, and the same command resumes from it",
        path.string(), error.what(), code == SQLITE_IOERR ? " (a full disk or quota?)" : ""));
  }
}

}  // namespace

void Database::create(const std::filesystem::path& path, const DatabaseFormat& format,
                      const Work& fill) {
  SQLite::Database draft(":memory:", SQLite::OPEN_READWRITE);
  draft.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", format.id,
                         format.version));
  fill(draft);
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      sqlite3_serialize(draft.getHandle(), "main", &size, 0), sqlite3_free);
  if (!bytes) throw std::bad_alloc();
  // SQLite would replay a deleted file's log into the new one.
  for (const char* suffix : {"-wal", "-shm", "-journal"}) {
    std::filesystem::remove(path.string() + suffix);
  }
  support::replace_file(path,
                        {reinterpret_cast<char*>(bytes.get()), static_cast<std::size_t>(size)});
}

Database::Database(std::filesystem::path path, const DatabaseFormat& format, Access access)
    : path_(std::move(path)), access_(access) {
  if (std::filesystem::file_size(path_) < kSmallestPage) refuse_as_damaged("it is cut short");
  std::optional<DatabaseCopy> copy;  // An open file outlives its name.
  const std::filesystem::path file = access_ == Access::read ? copy.emplace(path_).path() : path_;
  const bool has_log = std::filesystem::exists(file.string() + "-wal");
  translating(path_, access_, [&] {
    connection_ = connect(file);
    // A write-ahead log needs memory that all its users share, which machines cannot. An exclusive
    // lock lets SQLite read one without, and leaving that mode folds it into the file.
    connection_->exec("PRAGMA locking_mode = EXCLUSIVE");
    check_file(format);
    // SQLite reads the missing end of a last page as zeros. A log may still hold that page.
    const int page = connection_->execAndGet("PRAGMA page_size").getInt();
    if (!has_log && std::filesystem::file_size(file) % page != 0) {
      refuse_as_damaged("it is cut short");
    }
    connection_->exec("PRAGMA journal_mode = DELETE");
    if (access_ == Access::write) connection_->exec("PRAGMA locking_mode = NORMAL");
  });
  if (has_log) std::filesystem::remove(file.string() + "-shm");
}

Database::~Database() = default;

void Database::check_file(const DatabaseFormat& format) {
  const auto pragma = [&](const char* name) {
    return connection_->execAndGet(std::string("PRAGMA ") + name).getString();
  };
  if (pragma("application_id") != std::to_string(format.id)) {
    throw InvalidInput(fmt::format("{} is not an mlpfleet {}", path_.string(), format.contents));
  }
  if (const int version = std::stoi(pragma("user_version")); version > format.version) {
    throw InvalidInput(
        fmt::format("{} has format {}, and this mlpfleet reads up to {}: it needs a newer release",
                    path_.string(), version, format.version));
  }
  if (pragma("quick_check(1)") != "ok") refuse_as_damaged("its pages do not fit together");
}

bool Database::try_transaction(const Work& work) {
  try {
    SQLite::Transaction transaction(*connection_);
    work(*connection_);
    transaction.commit();
    return true;
  } catch (const SQLite::Exception& error) {
    // The second comes of a reader of an old file, who took our journal for a dead writer's.
    if (error.getErrorCode() == SQLITE_BUSY ||
        error.getExtendedErrorCode() == SQLITE_IOERR_DELETE_NOENT) {
      return false;
    }
    throw;
  }
}

void Database::transact(const Work& work) {
  translating(path_, access_, [&] {
    while (!try_transaction(work)) {
      // A reader, such as a notebook with an open cursor, may keep its lock for days. It is left
      // with the old file, and writing goes on in a copy.
      connection_.reset();
      support::replace_file(path_, support::read_file(path_, SIZE_MAX));
      connection_ = connect(path_);
    }
  });
}

void Database::refuse_as_damaged(const std::string& reason) const { throw_damaged(path_, reason); }

}  // namespace mlpfleet::tool

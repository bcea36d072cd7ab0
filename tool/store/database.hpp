#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace SQLite {
class Database;
}

namespace mlpfleet::tool {

struct DatabaseFormat {
  const char* contents;  ///< For messages: "study".
  std::int32_t id;       ///< SQLite's application_id.
  int version;           ///< SQLite's user_version.
};

/// An SQLite file that survives a kill at any moment. One that is damaged, foreign or of a newer
/// format throws `InvalidInput`; a failure to write throws `std::runtime_error`. Use it from one
/// thread at a time.
class Database {
 public:
  using Work = std::function<void(SQLite::Database&)>;

  /// The file appears only once `fill` has made its tables, so an empty one is a damaged one.
  static void create(const std::filesystem::path& path, const DatabaseFormat& format,
                     const Work& fill);

  enum class Access : std::uint8_t { read, write };
  /// Checks the whole file. To write, hold the `FolderLock`. Reading works on a `DatabaseCopy`.
  Database(std::filesystem::path path, const DatabaseFormat& format, Access access);
  ~Database();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Runs `work` as one transaction, which is on the disk when this returns. It may be run again.
  void transact(const Work& work);

  [[noreturn]] void refuse_as_damaged(const std::string& reason) const;

 private:
  void check_file(const DatabaseFormat& format);
  /// False if another program was in the way.
  bool try_transaction(const Work& work);

  std::filesystem::path path_;
  Access access_;
  std::unique_ptr<SQLite::Database> connection_;
};

}  // namespace mlpfleet::tool

#pragma once

// The files that a folder derives from its database: tables, figures and the report.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace mlpfleet::tool {

struct OutputFile {
  std::filesystem::path name;  ///< Within the folder.
  std::string bytes;           ///< With none, the file is removed.
};

/// Files that are ready to write, and a message for users about each thing that they lack.
struct Rendering {
  std::vector<OutputFile> files;
  std::vector<std::string> messages;
};

/// Replaces each file atomically, in order.
void write_files(const std::filesystem::path& folder, std::span<const OutputFile> files);

/// Throws `InvalidInput` if a folder that has no `database` yet holds a file that the outputs of
/// one would replace: one of `names`, or a figure whose name begins with one of `figures`.
void require_no_outputs(const std::filesystem::path& folder, const char* database,
                        std::initializer_list<const char*> names,
                        std::initializer_list<const char*> figures);

/// The one writer of a folder's outputs. `report` may run beside a study, so they have a lock of
/// their own, which is held only while finished files are written.
class OutputWriter {
 public:
  /// Make it before reading the database.
  explicit OutputWriter(std::filesystem::path folder);

  /// For the holder of the `FolderLock`, whose results are the newest.
  void write(std::span<const OutputFile> files);
  /// For a reader. Writes nothing, and returns false, if another process has written meanwhile: it
  /// may have had newer results.
  [[nodiscard]] bool write_unless_overtaken(std::span<const OutputFile> files);

 private:
  bool write_locked(std::span<const OutputFile> files, bool gives_way);

  std::filesystem::path folder_;
  std::string last_write_;  ///< The note that the last write left in the lock file.
};

}  // namespace mlpfleet::tool

#pragma once

// Whole files in and out.

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mlpfleet::support {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Reads pipes too. A file that cannot be read, or is over `max_bytes`, throws `InvalidInput`.
std::string read_file(std::FILE* file, const std::string& name, std::size_t max_bytes);
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);
std::optional<std::string> read_file_if_present(const std::filesystem::path& path,
                                                std::size_t max_bytes);

/// The first `bytes` of a file, or all that it has. Nothing if it is absent.
std::string read_start(const std::filesystem::path& path, std::size_t bytes);

bool is_writable(const std::filesystem::path& path);

/// Afterwards the file holds all of `bytes`; after an error or a crash, it is as it was. It keeps
/// its permissions, and a symbolic link keeps pointing to it. Throws `std::system_error`.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder in TMPDIR, which goes with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace mlpfleet::support

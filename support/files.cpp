#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "mlpfleet/error.hpp"

namespace mlpfleet::support {

std::string read_file(std::FILE* file, const std::string& name, std::size_t max_bytes) {
  const auto refuse = [&](const std::string& reason) {
    throw InvalidInput("cannot read " + name + ": " + reason);
  };
  const auto check_size = [&](std::size_t size) {
    if (size > max_bytes) refuse("it is over the limit of " + std::to_string(max_bytes) + " bytes");
  };
  struct stat status = {};
  if (file == nullptr || fstat(fileno(file), &status) != 0) {
    refuse(std::generic_category().message(errno));
  }
  check_size(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size);
  char block[1 << 14];
  while (const std::size_t count = std::fread(block, 1, sizeof block, file)) {
    check_size(bytes.size() + count);
    bytes.append(block, count);
  }
  if (std::ferror(file) != 0) refuse(std::generic_category().message(errno));
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  return read_file(File(std::fopen(path.c_str(), "rbe")).get(), path.native(), max_bytes);
}

std::optional<std::string> read_file_if_present(const std::filesystem::path& path,
                                                std::size_t max_bytes) {
  if (std::error_code absent; !std::filesystem::exists(path, absent)) return std::nullopt;
  return read_file(path, max_bytes);
}

std::string read_start(const std::filesystem::path& path, std::size_t bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return "";
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  std::string start(std::min<std::size_t>(bytes, status.st_size), '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  return start;
}

bool is_writable(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  static std::atomic<unsigned> files_written = 0;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path);
  struct stat old = {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    throw InvalidInput("cannot write " + path.string() + ": it is not an ordinary file");
  }
  // Renaming would succeed on a file that its owner has made read-only.
  if (exists && !is_writable(target)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
  const std::string draft = target.string() + "." + std::to_string(getpid()) + "-" +
                            std::to_string(files_written++) + ".tmp";
  const File file(std::fopen(draft.c_str(), "wbe"));
  // Some file systems have no permissions to set, so a failure here is no reason to stop.
  if (file && exists) fchmod(fileno(file.get()), old.st_mode);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    std::remove(draft.c_str());
    throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
  }
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "mlpfleet-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw std::system_error(error ? error : std::error_code(errno, std::generic_category()),
                            "cannot make a folder in TMPDIR");
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace mlpfleet::support

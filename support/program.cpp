#include "support/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "support/files.hpp"

namespace mlpfleet::support {
namespace {

/// A nameless file that stands in for a pipe, so that neither side waits for the other.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view bytes = "") : file_(std::tmpfile()) {
    if (!file_ || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
    }
  }

  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string contents() const {
    std::string bytes(lseek(descriptor(), 0, SEEK_END), '\0');
    bytes.resize(std::max<ssize_t>(0, pread(descriptor(), bytes.data(), bytes.size(), 0)));
    return bytes;
  }

 private:
  File file_;
};

}  // namespace

std::optional<ProgramResult> run_program(std::vector<std::string> command, std::string_view input) {
  const std::array<ScratchFile, 3> streams = {ScratchFile(input), ScratchFile(), ScratchFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) {
    posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  }
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return ProgramResult{status == 0, streams[1].contents(), streams[2].contents()};
}

}  // namespace mlpfleet::support

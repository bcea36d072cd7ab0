#include "sim/report/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "nn/files.hpp"
#include "sim/report/parallel.hpp"

namespace mlpfleet::sim {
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
  nn::File file_;
};

struct Drawing {
  std::string picture;  ///< Empty after a failure.
  std::string messages;
};

/// Nothing if gnuplot cannot be started.
std::optional<Drawing> run_gnuplot(const std::string& script) {
  const std::array<ScratchFile, 3> streams = {ScratchFile(script), ScratchFile(), ScratchFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i)
    posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  std::string program = "gnuplot";
  std::string no_startup_file = "--default-settings";
  const std::array<char*, 3> arguments = {program.data(), no_startup_file.data(), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return Drawing{status == 0 ? streams[1].contents() : "", streams[2].contents()};
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

/// gnuplot escapes & and <, but XML also forbids "]]>" in text.
std::string well_formed(std::string svg) {
  for (std::size_t at = 0; (at = svg.find("]]>", at)) != std::string::npos;) {
    svg.replace(at + 2, 1, "&gt;");
  }
  return svg;
}

}  // namespace

Rendering draw_figures(std::span<Figure* const> figures, const std::filesystem::path& subfolder,
                       int threads, const std::stop_token& stop) {
  std::vector<OutputFile> files(2 * figures.size());
  std::vector<std::string> messages(files.size());
  std::atomic<bool> missing = false;
  in_parallel(messages.size(), threads, stop, [&](std::size_t i) {
    if (missing) return;
    Figure& figure = *figures[i / 2];
    const std::string format = i % 2 == 0 ? "svg" : "pdf";
    const std::filesystem::path path = subfolder / (figure.name + "." + format);
    std::optional<Drawing> drawing = run_gnuplot(figure.script(format));
    if (!drawing) {
      missing = true;
    } else if (drawing->picture.empty()) {
      messages[i] =
          fmt::format("gnuplot could not draw {}: {}", path.string(), last_line(drawing->messages));
    } else {
      if (format == "svg") drawing->picture = figure.svg = well_formed(drawing->picture);
      files[i] = {path, std::move(drawing->picture)};
    }
  });
  if (missing) {
    return {.messages = {"gnuplot was not found, so no figures were drawn. Install it (on Debian, "
                         "gnuplot-nox) and run this again"}};
  }
  std::erase_if(files, [](const OutputFile& file) { return file.bytes.empty(); });
  std::erase(messages, "");
  return {std::move(files), std::move(messages)};
}

}  // namespace mlpfleet::sim

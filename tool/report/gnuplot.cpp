#include "tool/report/gnuplot.hpp"

#include <fmt/format.h>

#include <atomic>
#include <optional>

#include "support/parallel.hpp"
#include "support/program.hpp"

namespace mlpfleet::tool {
namespace {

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
  support::for_each_index(messages.size(), threads, stop, [&](std::size_t i) {
    if (missing) return;
    Figure& figure = *figures[i / 2];
    const std::string format = i % 2 == 0 ? "svg" : "pdf";
    const std::filesystem::path path = subfolder / (figure.name + "." + format);
    auto drawing = support::run_program({"gnuplot", "--default-settings"}, figure.script(format));
    if (!drawing) {
      missing = true;
    } else if (!drawing->succeeded || drawing->output.empty()) {
      messages[i] =
          fmt::format("gnuplot could not draw {}: {}", path.string(), last_line(drawing->messages));
    } else {
      if (format == "svg") drawing->output = figure.svg = well_formed(drawing->output);
      files[i] = {path, std::move(drawing->output)};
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

}  // namespace mlpfleet::tool

#include "tool/report/gnuplot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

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

/// One figure in one format.
struct Drawing {
  Figure* figure;
  std::string format;
  std::filesystem::path path;
  std::string bytes;
  std::string message;
};

/// Starting gnuplot takes longer than most figures do, so one process draws them all. If it fails
/// on one, another goes on after that. Returns false if there is no gnuplot.
bool draw_together(std::span<Drawing> drawings) {
  // No figure holds a control character, except by a chance of 2^-100 among a PDF's bytes.
  constexpr std::string_view kEnd = "\1end of figure\1\n";
  while (!drawings.empty()) {
    std::string script;
    for (const Drawing& drawing : drawings) {
      script += drawing.figure->script(drawing.format) +
                fmt::format("set terminal unknown\nset print '-'\nprint '{}'\nreset session\n",
                            kEnd.substr(0, kEnd.size() - 1));
    }
    // It reads a named file in blocks, but its standard input byte by byte.
    const auto result =
        support::run_program({"gnuplot", "--default-settings", "/dev/stdin"}, script);
    if (!result) return false;
    std::string_view output = result->output;
    for (std::size_t end = 0; !drawings.empty() && (end = output.find(kEnd)) != output.npos;
         drawings = drawings.subspan(1)) {
      drawings.front().bytes = output.substr(0, end);
      output.remove_prefix(end + kEnd.size());
    }
    if (drawings.empty()) break;
    drawings.front().message =
        fmt::format("gnuplot could not draw {}: {}", drawings.front().path.string(),
                    last_line(result->messages));
    drawings = drawings.subspan(1);
  }
  return true;
}

}  // namespace

Rendering draw_figures(std::span<Figure* const> figures, const std::filesystem::path& subfolder,
                       int threads, const std::stop_token& stop) {
  // Not by the number of threads, since a figure leaves traces in the bytes of the next.
  constexpr std::size_t kTogether = 20;
  std::vector<Drawing> drawings;
  for (Figure* const figure : figures) {
    for (const std::string format : {"svg", "pdf"})
      drawings.push_back({figure, format, subfolder / (figure->name + "." + format)});
  }
  std::atomic<bool> missing = false;
  support::for_each_index(
      (drawings.size() + kTogether - 1) / kTogether, threads, stop, [&](std::size_t batch) {
        const std::span rest = std::span(drawings).subspan(batch * kTogether);
        if (missing || !draw_together(rest.first(std::min(kTogether, rest.size())))) missing = true;
      });
  if (missing) {
    return {.messages = {"gnuplot was not found, so no figures were drawn. Install it (on Debian, "
                         "gnuplot-nox) and run this again"}};
  }
  Rendering rendering;
  for (auto& [figure, format, path, bytes, message] : drawings) {
    if (!message.empty()) rendering.messages.push_back(std::move(message));
    if (bytes.empty()) continue;
    if (format == "svg") bytes = figure->svg = well_formed(std::move(bytes));
    rendering.files.push_back({path, std::move(bytes)});
  }
  return rendering;
}

}  // namespace mlpfleet::tool

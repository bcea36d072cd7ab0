#include "tool/report/figure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/scenario/stream.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::string_view kHouseStyle = R"(
set encoding utf8
set minussign
set border 3 linecolor "#444444"
set tics nomirror out scale 0.5, 0.25
set grid ytics linetype 1 linewidth 0.5 linecolor "#e0e0e0"
set key noenhanced noautotitle Left reverse samplen 2.5 spacing 1.2
set pointsize MARKER_SIZE
)";

// Okabe and Ito's palette, with grey for its yellow, which is faint on white.
constexpr std::array<unsigned, 8> kPalette = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                              0xe69f00, 0x56b4e9, 0x000000, 0x888888};

/// For more series than that: a ramp of rising lightness, from indigo through teal to gold.
unsigned ramp(double position) {
  const auto channel = [=](double start, double middle, double end) {
    return static_cast<unsigned>(position < 0.5 ? std::lerp(start, middle, 2 * position)
                                                : std::lerp(middle, end, 2 * position - 1));
  };
  return channel(60, 33, 225) << 16 | channel(10, 145, 200) << 8 | channel(90, 140, 30);
}

}  // namespace

Figure::Figure(std::string file_stem, std::string plain_caption, double width, double height)
    : name(std::move(file_stem)),
      caption(std::move(plain_caption)),
      width_(width),
      height_(height) {}

std::string Figure::script(std::string_view format) const {
  const std::string terminal =
      format == "svg" ? fmt::format(
                            "svg size {:.0f},{:.0f} dynamic font 'Arial,13' background "
                            "'white'\nMARKER_SIZE = 0.8",
                            96 * width_, 96 * height_)
                      : fmt::format(
                            "pdfcairo size {}in,{}in font 'Arial,14' linewidth 1.3 dashlength 2.5\n"
                            "MARKER_SIZE = 0.75",
                            width_, height_);
  return fmt::format("set terminal {}{}{}unset multiplot\n", terminal, kHouseStyle, commands_);
}

void Figure::command(std::string_view line) { commands_.append(line) += '\n'; }

void Figure::layer(const PlotRows& rows, std::string_view style) {
  if (rows.empty()) return;
  command(fmt::format("$data{} << END", ++blocks_));
  for (const std::vector<double>& row : rows) {
    for (const double value : row) {
      commands_ += std::isfinite(value) ? fmt::format("{:.7g} ", value) : "NaN ";
    }
    commands_ += '\n';
  }
  command("END");
  layers_.push_back(fmt::format("$data{} {}", blocks_, style));
}

void Figure::legend(std::string_view title, std::string_view style) {
  layers_.push_back(fmt::format("keyentry {} title {}", style, literal(title)));
}

void Figure::plot() {
  // The first layer draws nothing, and keeps a panel with no data from being an error.
  layers_.insert(layers_.begin(), "NaN");
  command(fmt::format("plot {}", fmt::join(layers_, ", ")));
  layers_.clear();
}

void Figure::plot_shared_legend(double share) {
  command(fmt::format(
      "unset title; unset border; unset tics; unset grid; unset logscale\n"
      "unset xlabel; unset ylabel; unset y2label; set xrange [0:1]; set yrange [0:1]\n"
      "set lmargin at screen 0.02; set rmargin at screen 0.98; set bmargin at screen 0\n"
      "set tmargin at screen {}; set key inside center center horizontal",
      share));
  plot();
}

void Figure::panels(std::string_view title, std::size_t rows, std::size_t columns) {
  command(
      fmt::format("set multiplot layout {},{} title {} noenhanced", rows, columns, literal(title)));
}

void Figure::log_axis(std::string_view axis, const std::vector<double>& values) {
  if (std::ranges::any_of(values, [](double value) { return value < -1e-6; }))
    return command(
        fmt::format("unset logscale {0}; set autoscale {0}; set {0}tics autofreq", axis));
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    if (!(value > 0 && std::isfinite(value))) continue;
    low = std::min(low, std::max(-280.0, std::log10(value)));
    high = std::max(high, std::clamp(std::log10(value), -280.0, 280.0));
  }
  if (low > high) low = high = 0;
  const double margin = std::max(0.05 * (high - low), 0.35 - (high - low) / 2);
  low -= margin;
  high += margin;

  const double decades = high - low;
  const int stride = static_cast<int>(decades / 7) + 1;
  std::vector<std::string> ticks;
  for (int power = static_cast<int>(std::floor(low)); power <= high; ++power) {
    for (int digit = 1; digit < (stride == 1 ? 10 : 2); ++digit) {
      const bool labelled = digit == 1 ? power % stride == 0
                                       : (decades < 2.5 && (digit == 2 || digit == 5)) ||
                                             (decades < 1 && (digit == 3 || digit == 7));
      const std::string label = low > -4 && high < 4
                                    ? fmt::format("{:g}", digit * std::pow(10, power))
                                : digit == 1 ? fmt::format("10^{{{}}}", power)
                                             : fmt::format("{}×10^{{{}}}", digit, power);
      ticks.push_back(
          fmt::format("'{}' {}e{} {:d}", labelled ? label : "", digit, power, !labelled));
    }
  }
  command(fmt::format("set logscale {0}; set {0}range [{1:e}:{2:e}]; set {0}tics ({3})", axis,
                      std::pow(10, low), std::pow(10, high), fmt::join(ticks, ", ")));
}

// gnuplot runs what stands in backticks, and expands macros, before it reads escapes. So no byte of
// the text goes in as itself.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) quoted += fmt::format("\\{:03o}", byte < ' ' ? ' ' : byte);
  return quoted + '"';
}

std::string shortened(std::string_view name) {
  constexpr int kLongest = 32;
  int characters = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_character = (name[i] & 0xc0) != 0x80;
    if (starts_character && ++characters > kLongest) return std::string(name.substr(0, i)) + "…";
  }
  return std::string(name);
}

std::string file_safe(std::string_view name) {
  std::string plain(name.substr(0, 48));
  std::replace_if(
      plain.begin(), plain.end(),
      [](char c) {
        return !(c >= '0' && c <= '9') && !((c | 32) >= 'a' && (c | 32) <= 'z') && c != '-';
      },
      '_');
  if (plain == name) return plain;
  return fmt::format("{}.{:08x}", plain, sim::stream_key(0, name, 0, 0, sim::Role::test) >> 32);
}

std::string colour(std::size_t index, std::size_t count, double transparency) {
  const unsigned rgb = count <= kPalette.size()
                           ? kPalette[index % kPalette.size()]
                           : ramp(static_cast<double>(index) / static_cast<double>(count - 1));
  return fmt::format("linecolor '#{:02x}{:06x}'", static_cast<int>(255 * transparency), rgb);
}

std::string marker(std::size_t index, std::size_t count) {
  constexpr std::array kMarkers = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
  return fmt::format("{} pointtype {}", colour(index, count), kMarkers[index % kMarkers.size()]);
}

}  // namespace mlpfleet::tool

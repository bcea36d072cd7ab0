#include "tool/commands/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "support/process.hpp"

namespace mlpfleet::tool {
namespace {

constexpr int kBarWidth = 24;
constexpr double kRedrawSeconds = 0.2;
// Plain lines thin out as the work goes on, so that a log of days stays readable.
constexpr double kFirstLineSeconds = 3;
constexpr double kLongestLineGap = 300;

}  // namespace

std::string format_duration(double seconds) {
  const long whole = std::lround(std::min(seconds, 1e15));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      on_terminal_(support::terminal_columns().has_value()),
      next_draw_(on_terminal_ ? kRedrawSeconds : kFirstLineSeconds) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_ && drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(double fraction, std::string_view detail) {
  const std::scoped_lock lock(mutex_);
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  if (elapsed < next_draw_) return;
  drawn_ = true;

  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string status = fmt::format("{:3.0f}%", std::floor(100 * fraction));
  if (!detail.empty()) status += fmt::format(", {}", detail);
  if (fraction > 0) status += ", " + format_duration(elapsed * (1 / fraction - 1)) + " left";

  std::string line;
  if (on_terminal_) {
    const std::string bar(static_cast<std::size_t>(fraction * kBarWidth), '#');
    line = fmt::format("{} [{:-<{}}] {}", label_, bar, kBarWidth, status);
    line = "\r" + line.substr(0, support::terminal_columns().value_or(80) - 1) + "\033[K";
    next_draw_ = elapsed + kRedrawSeconds;
  } else {
    line = fmt::format("{}: {}\n", label_, status);
    next_draw_ = elapsed + std::clamp(elapsed / 4, kFirstLineSeconds, kLongestLineGap);
  }
  std::fputs(line.c_str(), stderr);
}

}  // namespace mlpfleet::tool

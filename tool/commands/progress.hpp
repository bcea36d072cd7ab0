#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace mlpfleet::tool {

/// "42 s", "3 min 5 s", "2 h 10 min".
std::string format_duration(double seconds);

/// Shows long work on standard error: a bar with the time left on a terminal, elsewhere a plain
/// line now and then. Work that is over within moments shows nothing. Thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();

  /// `fraction` is of the work since construction. Cheap enough to call for every epoch.
  void update(double fraction, std::string_view detail = {});

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  double next_draw_;  ///< In seconds from the start.
  bool drawn_ = false;
};

}  // namespace mlpfleet::tool

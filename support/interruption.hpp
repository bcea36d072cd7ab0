#pragma once

#include <stop_token>
#include <thread>

namespace mlpfleet::support {

/// While it lives, SIGINT and SIGTERM become a stop request. A process still running two seconds
/// later is ended: every file is written so that this loses nothing.
class Interruption {
 public:
  Interruption();
  ~Interruption();

  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
  /// 0, or as in a shell 128 plus the signal that came.
  static int exit_status();

 private:
  std::stop_source stop_;
  std::thread watcher_;
};

}  // namespace mlpfleet::support

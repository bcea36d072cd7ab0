#pragma once

// Messages as bytes. Both ends run the same release, so values travel as they lie in memory.

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <vector>

#include "sim/study/runner.hpp"

namespace mlpfleet::tool::wire {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

class Writer {
 public:
  Writer& operator()(const auto&... values) {
    (put(values), ...);
    return *this;
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <Plain T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <Plain T>
  void put(const std::vector<T>& values) {
    put(values.size());
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}
  void operator()(auto&... values) { (take(values), ...); }

 private:
  void copy_to(void* target, std::size_t size) {
    if (size > bytes_.size()) throw std::runtime_error("a message between ranks is cut short");
    bytes_.remove_prefix(bytes_.copy(static_cast<char*>(target), size));
  }
  template <Plain T>
  void take(T& value) {
    copy_to(&value, sizeof value);
  }
  template <Plain T>
  void take(std::vector<T>& values) {
    std::size_t count = 0;
    take(count);
    values.resize(count);
    copy_to(values.data(), count * sizeof(T));
  }

  std::string_view bytes_;
};

/// Writes or reads an outcome, but for the key and the shape, which follow from the task.
void transfer(auto& stream, auto& task, auto& outcome) {
  auto& run = outcome.run;
  stream(task, run.risks, run.networks, run.evaluated, run.epochs, run.kept_epoch, run.stop_reason,
         run.diverged, run.sparsity, run.neighbours, outcome.kept.network.parameters,
         outcome.kept.history);
}

/// Sleeps between polls, longer each time. MPI's own waits spin, and would take a core from
/// training.
class Backoff {
 public:
  void reset() { pause_ = {}; }
  void wait() {
    std::this_thread::sleep_for(pause_);
    pause_ = std::clamp(pause_ + pause_ / 2, kShortest, kLongest);
  }

 private:
  static constexpr std::chrono::microseconds kShortest{20};
  static constexpr std::chrono::microseconds kLongest{1'000};
  std::chrono::microseconds pause_{};
};

}  // namespace mlpfleet::tool::wire

#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::backends {

/// Threads for the inside of one network, started when first needed.
///
/// A step shares work every few microseconds. OpenMP ends each share at a barrier, which on a busy
/// machine waits a whole time slice for a thread that has not even begun. Here the caller takes any
/// task that nobody has claimed, and waits only for those under way.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size) : shares_(size) {}
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  [[nodiscard]] int size() const { return static_cast<int>(shares_.size()); }
  [[nodiscard]] kernels::Team handle();

  /// Starts the threads of so many members now.
  void start(int members);
  /// Calls `task` for each index below `tasks`, on at most `members` threads, with denormals
  /// flushed. It must not throw.
  void run(int members, int tasks, kernels::Team::Callback task, const void* context);

 private:
  /// A member starts on the same tasks each time, whose data is then still in its cache.
  struct alignas(64) Share {
    std::atomic<int> next = 0;
    int end = 0;
  };

  void help(int member);
  void take_tasks(int member);

  std::vector<Share> shares_;
  int members_ = 0;
  kernels::Team::Callback task_ = nullptr;
  const void* context_ = nullptr;

  static constexpr std::uint32_t kOpen = 1U << 31;
  alignas(64) std::atomic<std::uint32_t> attendance_ =
      0;  ///< `kOpen` while helpers may join a round, plus the number that have.
  std::atomic<std::uint32_t> round_ = 0;
  std::atomic<bool> ending_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace mlpfleet::backends

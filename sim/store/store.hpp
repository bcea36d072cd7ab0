#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "sim/store/database.hpp"
#include "sim/store/folder_lock.hpp"
#include "sim/store/results.hpp"

namespace mlpfleet::sim {

struct StoredRun {
  Run run;
  std::optional<KeptNetwork> kept;
};

/// Whether the folder has a study.sqlite, sound or not.
bool holds_study(const std::filesystem::path& folder);

/// The design that covers a folder's study and `design`. Throws `InvalidInput` if their runs would
/// differ, by a setting or by the arithmetic of a baseline backend.
Design extend(const StudyHeader& stored, const Design& design, const std::string& baseline);

/// A study's folder, open for writing by this process alone.
///
/// A thread of its own writes the runs, each as soon as it can and together with those that came
/// meanwhile. So training never waits for the disk, and short runs share one transaction.
class Store {
 public:
  /// Begins a study, or extends the folder's. A refusal leaves the folder as it was.
  Store(const std::filesystem::path& folder, const Design& design, const std::string& baseline,
        Shard shard = {});
  ~Store();

  /// Ordered by key, with all that was put.
  [[nodiscard]] std::vector<Run> runs();
  [[nodiscard]] StudyResults results();
  /// Replaces the run of the same key. Thread-safe. Throws if an earlier write failed.
  void put(StoredRun record);
  /// Returns once all that was put is on the disk, or throws.
  void flush();

 private:
  void await_room(std::unique_lock<std::mutex>& lock, std::size_t most_unwritten_bytes);
  void write_until_closed();

  FolderLock lock_;
  Database database_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable written_;
  std::vector<StoredRun> waiting_;
  std::size_t unwritten_bytes_ = 0;  ///< Of those waiting and those being written.
  std::exception_ptr failure_;
  bool is_awaited_ = false;  ///< Cuts the writer's rest short.
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace mlpfleet::sim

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

#include "sim/study/study.hpp"
#include "tool/store/database.hpp"
#include "tool/store/folder_lock.hpp"
#include "tool/store/results.hpp"

namespace mlpfleet::tool {

/// Whether the folder has a study.sqlite, sound or not.
bool holds_study(const std::filesystem::path& folder);

/// Throws `InvalidInput` if a new study there would replace a file.
void require_no_study_outputs(const std::filesystem::path& folder);

/// The backend's name if it is a baseline, whose bits differ from those of our own; else empty.
std::string baseline_name(const Backend& backend);

/// The design that covers a folder's study and `design`. Throws `InvalidInput` if their runs would
/// differ, by a setting or by the arithmetic of a baseline backend.
sim::Design extend(const StudyHeader& stored, const sim::Design& design,
                   const std::string& baseline);

/// A study's folder, open for writing by this process alone.
///
/// A thread of its own writes the runs, each as soon as it can and together with those that came
/// meanwhile. So training never waits for the disk, and short runs share one transaction.
class Store final : public sim::RunSink {
 public:
  /// Begins a study, or extends the folder's. A refusal leaves the folder as it was.
  Store(const std::filesystem::path& folder, const sim::Design& design, const std::string& baseline,
        sim::Shard shard = {});
  ~Store() override;

  [[nodiscard]] StudyResults results();

  [[nodiscard]] std::vector<sim::Run> runs() override;
  /// Thread-safe. Throws if an earlier write failed.
  void put(sim::FinishedRun record) override;
  void flush() override;

 private:
  void await_room(std::unique_lock<std::mutex>& lock, std::size_t most_unwritten_bytes);
  void write_until_closed();

  FolderLock lock_;
  Database database_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable written_;
  std::vector<sim::FinishedRun> waiting_;
  std::size_t unwritten_bytes_ = 0;  ///< Of those waiting and those being written.
  std::exception_ptr failure_;
  bool is_awaited_ = false;  ///< Cuts the writer's rest short.
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace mlpfleet::tool

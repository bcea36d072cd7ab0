#pragma once

#include <filesystem>
#include <string>

#include "tool/search/search.hpp"
#include "tool/store/database.hpp"
#include "tool/store/folder_lock.hpp"

namespace mlpfleet::tool {

/// A search's folder, open for writing by this process alone. Use it from one thread at a time.
class TrialStore {
 public:
  /// Begins a search, or extends the folder's. Throws `InvalidInput`, and changes nothing, if the
  /// folder's trials would differ. `baseline` is as from `baseline_name`.
  TrialStore(const std::filesystem::path& folder, const sim::Design& design,
             const std::string& baseline);

  /// Covers every stored trial.
  [[nodiscard]] const sim::Design& design() const { return design_; }
  [[nodiscard]] Trials trials();
  /// The trial is on the disk when this returns.
  void put(const TrialKey& key, const FinishedTrial& finished);

 private:
  FolderLock lock_;
  sim::Design design_;
  Database database_;
};

}  // namespace mlpfleet::tool

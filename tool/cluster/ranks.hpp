#pragma once

// A study across ranks. Every rank trains, and takes its next task when it has room. Rank 0 also
// hands out the tasks and stores the outcomes.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "sim/study/runner.hpp"
#include "tool/cluster/link.hpp"

namespace mlpfleet::tool {

/// What a rank was told to do. All ranks must agree on it, but for which of our backends they use.
struct Assignment {
  sim::Plan plan;
  std::unique_ptr<Backend> backend;
  std::filesystem::path folder;

  /// A hash of the release, the design, the arithmetic and the folder.
  [[nodiscard]] std::size_t fingerprint() const;
};

/// Rank 0's side. Its end, by an exception too, dismisses the other ranks.
class Coordinator {
 public:
  explicit Coordinator(std::unique_ptr<Link> link) : link_(std::move(link)) {}
  ~Coordinator();

  [[nodiscard]] int ranks() const { return link_->ranks(); }
  /// `run_tasks` across all ranks. Another rank's failure is thrown here.
  void run_round(const Assignment& assignment, sim::TaskQueue& queue, const std::stop_token& stop);

 private:
  void serve(const sim::Plan& plan, sim::TaskQueue& queue, const std::stop_token& stop);

  std::unique_ptr<Link> link_;
};

/// Any other rank's side: works until dismissed. Its failures, those of `prepare` too, go to rank 0
/// to be reported once.
void work_for_coordinator(Link& link, const std::function<Assignment()>& prepare,
                          const std::stop_token& stop);

}  // namespace mlpfleet::tool

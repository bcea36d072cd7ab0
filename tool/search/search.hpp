#pragma once

// A hyperparameter search for each scenario and size of a design.

#include <array>
#include <compare>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "sim/study/plan.hpp"
#include "tool/search/tpe.hpp"

namespace mlpfleet::tool {

/// The keys of `[search]`, in the order of a trial's values.
inline constexpr std::array<std::string_view, 4> kSearchedNames = {
    "learning_rate", "l1", "depth_factor", "width_exponent"};

std::array<SearchRange, kSearchedNames.size()> searched_ranges(const sim::SearchSettings& search);

struct TrialKey {
  std::string scenario;
  int n = 0;
  int trial = 0;  ///< Counted from 0.

  auto operator<=>(const TrialKey&) const = default;
};

struct FinishedTrial {
  Trial trial;  ///< The score is the KL risk, or a regression's MSE.
  int epochs = 0;
  bool collapsed = false;
  bool diverged = false;
};

using Trials = std::map<TrialKey, FinishedTrial>;

/// `settings` with a trial's values. Depth and width become formulas in n.
sim::Settings with_trial(sim::Settings settings, const std::vector<double>& values);

class Search {
 public:
  /// Throws `InvalidInput` unless every trial that the ranges allow can run.
  explicit Search(const sim::Design& design);

  /// Without variants or retraining, which a search does not use.
  [[nodiscard]] const sim::Design& design() const { return design_; }
  /// Gets a trial, and the share of this run's expected work that is done.
  using OnTrial = std::function<void(const TrialKey&, const FinishedTrial&, double)>;

  /// Adds the trials that `trials` lacks, and calls `on_trial` after each, one call at a time. They
  /// do not depend on the threads, on other searches, or on where an earlier run stopped.
  void run(const Backend& backend, Trials& trials, const OnTrial& on_trial,
           const std::stop_token& stop = {}) const;

 private:
  sim::Design design_;
  sim::Plan plan_;  ///< Has a cell for each search.
};

}  // namespace mlpfleet::tool

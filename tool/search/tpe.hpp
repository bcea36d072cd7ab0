#pragma once

// The tree-structured Parzen estimator (Bergstra et al., 2011), with hyperopt's default settings.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace mlpfleet::tool {

/// So many trials are drawn uniformly before any score is used.
inline constexpr std::size_t kRandomTrials = 20;

/// The lowest and the highest value of one parameter.
using SearchRange = std::array<double, 2>;

struct Trial {
  std::vector<double> values;
  double score = 0;  ///< Lower is better. +infinity for a trial that failed or is still running.
};

/// The values to try after `history`. They depend on the arguments alone, on any machine.
std::vector<double> propose_trial(std::span<const SearchRange> ranges,
                                  std::span<const Trial> history, std::uint64_t key);

}  // namespace mlpfleet::tool

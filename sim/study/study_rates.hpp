#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/statistics/rates.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::sim {

RunRisks risks_of(const Run& run);

/// With the design's `[rates]` settings.
std::vector<Rate> fit_study_rates(const Design& design, std::span<const Run> runs);

/// The theory's theta2. It bounds a classifier's MSE too, which is at most a multiple of its KL.
/// Nearest neighbours cannot use a composition's structure.
std::optional<double> theory_rate(const Design& design, const Rate& rate);

}  // namespace mlpfleet::sim

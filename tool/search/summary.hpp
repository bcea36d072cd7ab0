#pragma once

// What a search writes for its user.

#include <string>
#include <vector>

#include "tool/report/figure.hpp"
#include "tool/search/search.hpp"

namespace mlpfleet::tool {

/// The text of trials.csv.
std::string trials_csv(const sim::Design& design, const Trials& trials);

/// The trial of lowest score in each search.
Trials winners(const Trials& trials);

/// A study file with the values of the winner that lies furthest below its own search's median.
/// `trials` must not be empty.
std::string best_study_file(const sim::Design& design, const Trials& trials);

/// For each search, the scores against each parameter.
std::vector<Figure> search_figures(const sim::Design& design, const Trials& trials);

}  // namespace mlpfleet::tool

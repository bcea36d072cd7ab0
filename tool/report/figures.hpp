#pragma once

// The figures of a study.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/statistics/small_values.hpp"
#include "sim/study/study_summary.hpp"
#include "tool/report/figure.hpp"
#include "tool/store/results.hpp"

namespace mlpfleet::tool {

/// "KL" for "kl", and so on.
std::string risk_title(std::string_view risk);

/// "first quartile", "median" or "mean".
std::string summary_title(const sim::Design& design);

/// "no log factor", or "log factor (ln n)^2".
std::string log_factor_text(const sim::Design& design);

/// Ends the file names of a figure that shows one variant.
inline std::string variant_suffix(const sim::Variant& variant) {
  return variant.name == sim::kDefaultVariant ? "" : "+" + file_safe(variant.name);
}

/// The theta2 that Otten (2021) reports, if this is a scenario, a risk and a curve that he fitted.
std::optional<double> thesis_rate(const sim::Design& design, const sim::Rate& rate);

/// Exponents with their intervals, and summaries with their fits, across the scenarios.
std::vector<Figure> overview_figures(const sim::Design& design, std::span<const sim::Rate> rates);

/// One scenario's summaries with their fits, and box and strip plots of its `runs` by n.
std::vector<Figure> scenario_figures(const sim::Design& design, std::span<const sim::RunRisks> runs,
                                     std::span<const sim::Rate> rates);

/// The risk against each swept key.
std::vector<Figure> sweep_figures(const sim::Design& design,
                                  std::span<const sim::CellSummary> cells);

/// What each variant's networks learned, and their losses by epoch.
std::vector<Figure> network_figures(const StudyResults& results, const sim::Scenario& scenario);

Figure small_value_figure(const sim::ScenarioDescription& scenario,
                          std::span<const sim::SmallValueBound> bounds);

}  // namespace mlpfleet::tool

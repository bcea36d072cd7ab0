#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "sim/store/outputs.hpp"
#include "sim/store/results.hpp"

namespace mlpfleet::sim {

/// The figures and report.html of a study that is finished or not; nothing after a stop request.
/// `rates` is `results.rates()`.
[[nodiscard]] Rendering render_report(const StudyResults& results, std::span<const Rate> rates,
                                      int threads, const std::stop_token& stop = {});

}  // namespace mlpfleet::sim

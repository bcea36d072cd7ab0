#pragma once

#include <stop_token>

#include "sim/study/study_summary.hpp"
#include "tool/store/outputs.hpp"
#include "tool/store/results.hpp"

namespace mlpfleet::tool {

/// The figures and report.html of a study that is finished or not; nothing after a stop request.
[[nodiscard]] Rendering render_report(const StudyResults& results, const sim::StudySummary& summary,
                                      int threads, const std::stop_token& stop = {});

}  // namespace mlpfleet::tool

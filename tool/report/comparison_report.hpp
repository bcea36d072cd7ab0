#pragma once

#include <stop_token>

#include "tool/store/comparison.hpp"
#include "tool/store/outputs.hpp"

namespace mlpfleet::tool {

/// The tables, the figures and report.html; nothing after a stop request.
[[nodiscard]] Rendering render_comparison(const Comparison& comparison, int threads,
                                          const std::stop_token& stop = {});

}  // namespace mlpfleet::tool

#pragma once

#include <filesystem>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "tool/report/figure.hpp"
#include "tool/store/outputs.hpp"

namespace mlpfleet::tool {

/// Gives NAME.svg and NAME.pdf below `subfolder`, and sets each figure's `svg`. Without gnuplot it
/// gives a message instead.
[[nodiscard]] Rendering draw_figures(std::span<Figure* const> figures,
                                     const std::filesystem::path& subfolder, int threads,
                                     const std::stop_token& stop = {});

}  // namespace mlpfleet::tool

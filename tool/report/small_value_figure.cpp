#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tool/report/figures.hpp"

namespace mlpfleet::tool {

Figure small_value_figure(const sim::ScenarioDescription& scenario,
                          std::span<const sim::SmallValueBound> bounds) {
  constexpr std::size_t kClassesDrawn = 8;
  std::vector<std::size_t> classes(bounds.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::stable_sort(classes.begin(), classes.end(),
                   [&](std::size_t a, std::size_t b) { return bounds[a].alpha < bounds[b].alpha; });
  classes.resize(std::min(classes.size(), kClassesDrawn));
  std::sort(classes.begin(), classes.end());

  Figure figure(
      "svb-" + file_safe(scenario.name),
      fmt::format("The share of inputs where a class has probability at most t. Lines are the "
                  "fits C·t^α, over the tail that they were fitted to.{}",
                  bounds.size() > kClassesDrawn ? " The eight classes of least α are drawn." : ""),
      9, 3.4);
  std::vector<double> values, shares;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const sim::SmallValueBound& bound = bounds[classes[i]];
    PlotRows tail, fit;
    for (const auto [t, share] : bound.tail) {
      if (t < 1e-280) continue;
      if (tail.size() < bound.fitted) fit.push_back({t, bound.constant * std::pow(t, bound.alpha)});
      tail.push_back({t, share});
      values.push_back(t);
      shares.push_back(share);
    }
    // Classes often have the same tail, so the markers are hollow.
    const std::string style =
        fmt::format("{} pointtype {}", colour(i), std::array{6, 1, 8, 2, 4, 10, 12, 3}[i]);
    figure.layer(tail, "with points " + style);
    figure.layer(fit, "with lines linewidth 1.5 " + colour(i));
    figure.legend(fmt::format("class {}: α = {}", classes[i] + 1,
                              std::isinf(bound.alpha) ? "∞" : fmt::format("{:.2f}", bound.alpha)),
                  "with linespoints " + style);
  }
  figure.log_axis("x", values);
  figure.log_axis("y", shares);
  figure.command(
      fmt::format("set title {} noenhanced; set key outside right top\n"
                  "set xlabel 't'; set ylabel 'P(p_k(X) ≤ t)'",
                  literal(shortened(scenario.name))));
  figure.plot();
  return figure;
}

}  // namespace mlpfleet::tool

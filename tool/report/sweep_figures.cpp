#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>
#include <tuple>

#include "sim/statistics/line.hpp"
#include "tool/report/figures.hpp"

namespace mlpfleet::tool {
namespace {

/// A name such as "deep network.width=8", seen from one of its swept keys.
struct SweptName {
  std::string key;
  std::string value;
  std::string rest;
};

std::vector<SweptName> sweeps_in(const std::string& name) {
  std::istringstream stream(name);
  const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  std::vector<SweptName> found;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    if (equals == std::string::npos) continue;
    std::vector<std::string> others = words;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
    found.push_back({words[at].substr(0, equals), words[at].substr(equals + 1),
                     fmt::format("{}", fmt::join(others, " "))});
  }
  return found;
}

struct Series {
  std::string variant;  ///< What is left of its name.
  int n = 0;
  std::map<std::size_t, const sim::CellSummary*> cells;  ///< By the value's place.
};

/// One scenario's risk against one key. Both lists are in the order of the design.
struct SweepPlot {
  std::vector<std::string> values;
  std::vector<Series> series;

  void add(const std::string& value, const std::string& variant, const sim::CellSummary& cell) {
    const std::size_t place = std::ranges::find(values, value) - values.begin();
    if (place == values.size()) values.push_back(value);
    const auto found = std::ranges::find_if(
        series, [&](const Series& own) { return own.variant == variant && own.n == cell.n; });
    (found == series.end() ? series.emplace_back(Series{variant, cell.n, {}}) : *found)
        .cells[place] = &cell;
  }

  /// The values as positive numbers; nothing if one is none.
  [[nodiscard]] std::vector<double> magnitudes() const {
    std::vector<double> numbers;
    for (const std::string& text : values) {
      double& number = numbers.emplace_back();
      const char* const end = text.data() + text.size();
      if (std::from_chars(text.data(), end, number).ptr != end ||
          !(number > 0 && std::isfinite(number)))
        return {};
    }
    return numbers;
  }
};

/// Draws the least-squares line on log-log axes, and returns its label. It takes three points.
std::string add_power_law(Figure& figure, const PlotRows& points, const std::string& ink) {
  std::vector<double> x, y;
  for (const std::vector<double>& point : points) {
    x.push_back(std::log(point[0]));
    y.push_back(std::log(point[1]));
  }
  const sim::Line line = sim::fit_line(x, y);
  if (points.size() < 3 || !std::isfinite(line.slope)) return "";
  PlotRows ends;
  for (const double end : {std::ranges::min(x), std::ranges::max(x)})
    ends.push_back({std::exp(end), std::exp(line.intercept + line.slope * end)});
  figure.layer(ends, "with lines dashtype (6,4) " + ink);
  return fmt::format(": power {}{:.2f}", line.slope < 0 ? "−" : "", std::abs(line.slope));
}

Figure sweep_figure(const sim::Design& design, const std::string& scenario, const std::string& key,
                    std::string_view risk, const SweepPlot& plot) {
  const std::vector<double> magnitudes = plot.magnitudes();
  const bool is_mean = design.rates.summary == sim::Summary::mean;
  Figure figure(
      fmt::format("sweep-{}-{}-{}", file_safe(scenario), file_safe(key.substr(key.find('.') + 1)),
                  risk),
      fmt::format(
          "The {} of the {} risk against {}. Bars show {}, and series are set a little apart.{}",
          summary_title(design), risk_title(risk), key, is_mean ? "95% intervals" : "the quartiles",
          magnitudes.empty() ? ""
                             : " A dashed line is a power law with no log factor, fitted "
                               "by least squares to three or more values."),
      11, 4.4);
  const auto position = [&](std::size_t place) {
    return magnitudes.empty() ? static_cast<double>(place) : magnitudes[place];
  };
  bool is_signed = false;
  for (const Series& series : plot.series) {
    for (const auto& [place, cell] : series.cells) is_signed |= cell->chosen < 0;
  }
  std::vector<double> extent;
  std::size_t index = 0;
  for (const auto& [variant, n, cells] : plot.series) {
    // Series stand a little apart, so that their bars do not hide each other.
    const double shift =
        (static_cast<double>(index) + 0.5) / static_cast<double>(plot.series.size()) - 0.5;
    PlotRows points;
    bool is_sound = true;
    for (const auto& [place, cell] : cells) {
      const sim::Description& risks = cell->risks;
      // An interval that reaches below 0 runs off the logarithmic axis.
      const double least = is_signed ? -HUGE_VAL : cell->chosen * 1e-3;
      const double low = is_mean ? std::max(risks.low, least) : std::min(risks.q1, cell->chosen);
      const double high = is_mean ? risks.high : risks.q3;
      const double x = magnitudes.empty() ? position(place) + 0.4 * shift
                                          : position(place) * std::pow(1.12, shift);
      points.push_back({x, cell->chosen, std::isnan(high) ? cell->chosen : low,
                        std::isnan(high) ? cell->chosen : high});
      extent.insert(extent.end(), {cell->chosen, std::max(low, cell->chosen / 2), high});
      is_sound &= cell->failed < risks.count;
    }
    const std::string power = is_sound && !magnitudes.empty()
                                  ? add_power_law(figure, points, colour(index, plot.series.size()))
                                  : "";
    const bool is_named = !variant.empty() && variant != sim::kDefaultVariant;
    std::string label = is_named ? shortened(variant) : "";
    if (n > 0) label += fmt::format("{}n = {}", is_named ? ", " : "", n);
    label += label.empty() && !power.empty() ? power.substr(2) : power;
    figure.layer(points, fmt::format("with yerrorbars linewidth 1.5 {} title {}",
                                     marker(index++, plot.series.size()), literal(label)));
  }
  std::vector<std::string> ticks;
  for (std::size_t place = 0; place < plot.values.size(); place += (plot.values.size() + 9) / 10) {
    ticks.push_back(fmt::format("{} {}", literal(shortened(plot.values[place])), position(place)));
  }
  figure.log_axis("y", extent);
  figure.command(magnitudes.empty()
                     ? fmt::format("set xrange [-0.5:{}]", position(plot.values.size()) - 0.5)
                     : fmt::format("set logscale x; set xrange [{:e}:{:e}]",
                                   std::ranges::min(magnitudes) / 1.2,
                                   std::ranges::max(magnitudes) * 1.2));
  figure.command(fmt::format(
      "set xtics ({}) noenhanced; set xlabel {} noenhanced; set ylabel '{} of the {} risk'\n"
      "set key outside right top; set errorbars 0.5; set title {} noenhanced",
      fmt::join(ticks, ", "), literal(key), summary_title(design), risk_title(risk),
      literal(shortened(scenario))));
  figure.plot();
  return figure;
}

}  // namespace

std::vector<Figure> sweep_figures(const sim::Design& design,
                                  std::span<const sim::CellSummary> cells) {
  std::map<std::tuple<std::string, std::string, std::string_view>, SweepPlot> plots;
  for (const sim::CellSummary& cell : cells) {
    if (cell.risk == "kl_truncated") continue;
    for (const auto& [key, value, rest] : sweeps_in(cell.variant))
      plots[{cell.scenario, key, cell.risk}].add(value, rest, cell);
    for (const auto& [key, value, rest] : sweeps_in(cell.scenario))
      plots[{rest, key, cell.risk}].add(value, cell.variant, cell);
  }
  std::vector<Figure> figures;
  for (const auto& [which, plot] : plots) {
    const auto& [scenario, key, risk] = which;
    if (plot.values.size() > 1) figures.push_back(sweep_figure(design, scenario, key, risk, plot));
  }
  return figures;
}

}  // namespace mlpfleet::tool

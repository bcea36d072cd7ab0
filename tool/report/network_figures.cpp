#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mlpfleet/backend.hpp"
#include "sim/scenario/stream.hpp"
#include "tool/report/figures.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kCurvePoints = 400;
constexpr std::size_t kHistogramBins = 40;
constexpr std::size_t kMapSide = 64;
constexpr std::size_t kMostMaps = 4;
constexpr std::size_t kMostCurves = 5;
constexpr std::size_t kScatterPoints = 600;

constexpr std::string_view kBarFill = "fillstyle transparent solid 0.3 noborder";
constexpr std::size_t kGrey = 7;  // In the palette.

using KeptEntry = std::pair<const sim::RunKey, sim::KeptNetwork>;

/// True and learned values at some inputs, each as [points][outputs]. Of quantiles, the highest.
struct Comparison {
  std::vector<float> inputs;
  std::vector<double> truth;
  std::vector<float> learned;

  Comparison(const sim::Scenario& scenario, const Network& network, std::vector<float> points)
      : inputs(std::move(points)), truth(scenario.truth(inputs)), learned(truth.size(), NAN) {
    const std::span<const float> levels = network.shape.quantiles;
    if (!levels.empty()) truth = scenario.quantiles(inputs, levels.last(1));
    const auto finite = [](float parameter) { return std::isfinite(parameter); };
    if (!std::all_of(network.parameters.begin(), network.parameters.end(), finite)) return;
    const std::size_t stride = network.shape.levels();
    std::vector<float> outputs(learned.size() * stride);
    make_backend("cpu", {.threads = 1})
        ->predictor(network.shape, network.parameters)
        ->predict(inputs, outputs);
    for (std::size_t at = 0; at < learned.size(); ++at)
      learned[at] = outputs[(at + 1) * stride - 1];
  }
};

/// The middle of cell `index` of `cells` across [0, 1].
float cell_middle(std::size_t index, std::size_t cells) {
  return (static_cast<float>(index) + 0.5F) / static_cast<float>(cells);
}

std::string output_name(const sim::Scenario& scenario, std::size_t k) {
  return scenario.description().is_regression() ? "f" : fmt::format("class {}", k + 1);
}

std::size_t curves_drawn(const sim::Scenario& scenario) {
  return std::min<std::size_t>(scenario.outputs(), kMostCurves);
}

/// Stacked by class along the bottom quarter of the panel.
void add_class_histogram(Figure& figure, const sim::Scenario& scenario, const sim::RunKey& key,
                         std::int64_t seed) {
  constexpr std::size_t kBlock = 65'536;
  const std::size_t size = key.n;
  const std::uint64_t stream =
      sim::stream_key(seed, key.scenario, size, key.replication, sim::Role::training);
  const std::size_t drawn = curves_drawn(scenario);
  PlotRows counts(drawn + 1,
                  std::vector<double>(kHistogramBins));  // The last is for all other classes.
  for (std::size_t first = 0; first < size; first += kBlock) {
    const sim::Dataset data =
        scenario.sample(stream, std::min(kBlock, size - first), sim::Targets::sampled, first);
    for (std::size_t i = 0; i < data.size; ++i) {
      const auto bin = static_cast<std::size_t>(data.inputs[i] * kHistogramBins);
      ++counts[std::min<std::size_t>(data.labels[i], drawn)][std::min(bin, kHistogramBins - 1)];
    }
  }
  std::vector<double> stacked(kHistogramBins);
  for (std::size_t k = 0; k <= drawn; ++k) {
    PlotRows bars;
    for (std::size_t bin = 0; bin < kHistogramBins; ++bin) {
      const double half = counts[k][bin] / 2;
      bars.push_back(
          {cell_middle(bin, kHistogramBins), stacked[bin] + half, 0.45 / kHistogramBins, half});
      stacked[bin] += counts[k][bin];
    }
    figure.layer(bars, fmt::format("axes x1y2 with boxxyerror {} {}", kBarFill,
                                   colour(k < drawn ? k : kGrey)));
  }
  const double tallest = std::max(1.0, *std::max_element(stacked.begin(), stacked.end()));
  figure.command(
      fmt::format("set y2range [0:{}]; set y2tics (0, {}); set yrange [0:*]\n"
                  "set y2label 'points per bin' offset -{},1.5",
                  4 * tallest, tallest, fmt::formatted_size("{}", tallest) + 1));
}

void add_curves(Figure& figure, const sim::Scenario& scenario, const KeptEntry& entry,
                std::int64_t seed) {
  const bool regression = scenario.description().is_regression();
  if (!regression) add_class_histogram(figure, scenario, entry.first, seed);
  std::vector<float> grid;
  for (std::size_t i = 0; i < kCurvePoints; ++i) grid.push_back(cell_middle(i, kCurvePoints));
  const Comparison values(scenario, entry.second.network, grid);
  const std::size_t outputs = scenario.outputs();
  const std::size_t drawn = curves_drawn(scenario);
  for (std::size_t k = 0; k < drawn; ++k) {
    PlotRows rows;
    for (std::size_t i = 0; i < kCurvePoints; ++i) {
      rows.push_back({grid[i], values.truth[i * outputs + k], values.learned[i * outputs + k]});
    }
    figure.layer(rows, "using 1:2 with lines linewidth 1.2 " + colour(k, drawn));
    figure.layer(rows, "using 1:3 with lines linewidth 2.2 dashtype (4,3) " +
                           colour(regression ? 1 : k, drawn));
  }
  figure.command(fmt::format("set xrange [0:1]; set xlabel 'x_1'; set ylabel '{}'",
                             regression ? "f(x)" : "probability"));
}

void add_scatter(Figure& figure, const sim::Scenario& scenario, const KeptEntry& entry,
                 std::int64_t seed) {
  const std::size_t outputs = scenario.outputs();
  const std::size_t drawn = curves_drawn(scenario);
  const std::size_t points = kScatterPoints / std::max<std::size_t>(1, drawn / 2);
  const Comparison values(
      scenario, entry.second.network,
      scenario.sample_inputs(sim::stream_key(seed, entry.first.scenario, 0, 0, sim::Role::test),
                             points));
  for (std::size_t k = 0; k < drawn; ++k) {
    PlotRows rows;
    for (std::size_t i = k; i < values.truth.size(); i += outputs)
      rows.push_back({values.truth[i], values.learned[i]});
    figure.layer(rows,
                 "with points pointtype 7 pointsize 0.35*MARKER_SIZE " + colour(k, drawn, 0.4));
  }
  const auto [low, high] = std::minmax_element(values.truth.begin(), values.truth.end());
  const double margin = 0.05 * (*high - *low) + 1e-3 * (1 + std::abs(*high));
  figure.layer({{*low - margin, *low - margin}, {*high + margin, *high + margin}},
               "with lines linecolor 'black'");
  figure.command(fmt::format(
      "set xrange [{0}:{1}]; set xlabel 'true {2}'; set ylabel 'learned {2}'", *low - margin,
      *high + margin, scenario.description().is_regression() ? "f(x)" : "probability"));
}

/// PlotRows of true, learned and their difference. Of two classes, the second would only mirror the
/// first.
Figure heat_maps(const std::string& name, const std::string& title, const sim::Scenario& scenario,
                 const KeptEntry& entry) {
  std::vector<float> grid;
  for (std::size_t i = 0; i < kMapSide * kMapSide; ++i) {
    grid.insert(grid.end(),
                {cell_middle(i % kMapSide, kMapSide), cell_middle(i / kMapSide, kMapSide)});
  }
  const Comparison values(scenario, entry.second.network, grid);
  const std::size_t outputs = scenario.outputs();
  const std::size_t maps = outputs == 2 ? 1 : std::min(outputs, kMostMaps);
  const double height = 0.4 + 2.9 * static_cast<double>(maps);
  Figure figure(name, "True and learned values in replication 0, and their difference.", 9, height);
  figure.command(fmt::format(
      "set multiplot layout {},3 title {} noenhanced margins 0.08,0.91,{},{} spacing 0.11,{}", maps,
      literal(fmt::format("{}, n = {}", title, entry.first.n)), 0.7 / height, 1 - 0.75 / height,
      1.05 / height));
  figure.command(
      "set xrange [0:1]; set yrange [0:1]; set xtics 0.5; set ytics 0.5; unset grid\n"
      "set xlabel 'x_1' offset 0,0.5; set format cb '%.3g'");
  for (std::size_t k = 0; k < maps; ++k) {
    PlotRows rows;
    double low = HUGE_VAL, high = -HUGE_VAL, error = 1e-6;
    for (std::size_t i = 0; i < kMapSide * kMapSide; ++i) {
      const double truth = values.truth[i * outputs + k];
      const double learned = values.learned[i * outputs + k];
      rows.push_back({grid[2 * i], grid[2 * i + 1], truth, learned, learned - truth});
      low = std::min(low, truth);
      high = std::max(high, truth + 1e-6 * (1 + std::abs(truth)));
      error = std::max(error, std::abs(learned - truth));
    }
    // Ticks stand at the ends of a scale, so those are rounded outwards.
    const auto step_for = [](double range) {
      return std::pow(10, std::floor(std::log10(range / 2)));
    };
    const double step = step_for(high - low);
    low = std::floor(low / step) * step;
    high = std::ceil(high / step) * step;
    error = std::ceil(error / step_for(error)) * step_for(error);
    const auto map = [&](int column, std::string_view what) {
      figure.command(
          fmt::format("set title '{}: {}' offset 0,-0.5", output_name(scenario, k), what));
      figure.command(column == 3 ? "set ylabel 'x_2' offset 1; set format y"
                                 : "unset ylabel; set format y ''");
      figure.layer(rows, fmt::format("using 1:2:{} with image", column));
      figure.plot();
    };
    figure.command(
        fmt::format("set cbrange [{}:{}]; set palette defined (0 '#440154', 1 '#3b528b', "
                    "2 '#21918c', 3 '#5ec962', 4 '#fde725')",
                    low, high));
    figure.command(fmt::format("set cbtics ({0}, {1}, {2})", low, (low + high) / 2, high));
    map(3, "true");
    map(4, "learned");
    figure.command(fmt::format(
        "set cbrange [{}:{}]; set palette defined (0 '#0072b2', 1 'white', 2 '#d55e00')", -error,
        error));
    figure.command(fmt::format("set cbtics ({}, 0, {})", -error, error));
    map(5, "learned − true");
  }
  return figure;
}

/// A panel for each entry, with one legend under them all.
Figure side_by_side(Figure figure, const std::string& title,
                    const std::vector<const KeptEntry*>& entries, std::size_t legend_entries,
                    const auto& add_panel, const auto& add_legend) {
  const double legend_share = 0.02 + 0.06 * std::ceil(static_cast<double>(legend_entries) / 5);
  figure.command(fmt::format(
      "set multiplot layout 1,{} title {} noenhanced margins 0.11,0.93,{},0.85 spacing 0.15",
      entries.size(), literal(title), 0.19 + legend_share));
  for (const KeptEntry* entry : entries) {
    figure.command(fmt::format("set title 'n = {}' offset 0,-0.5", entry->first.n));
    add_panel(figure, *entry);
    figure.plot();
  }
  add_legend(figure);
  figure.plot_shared_legend(legend_share);
  return figure;
}

Figure learned_figure(const std::string& name, const std::string& title,
                      const sim::Scenario& scenario, const std::vector<const KeptEntry*>& entries,
                      std::int64_t seed) {
  if (scenario.dimension() == 2) return heat_maps(name, title, scenario, *entries.back());
  const bool curves = scenario.dimension() == 1;
  const bool regression = scenario.description().is_regression();
  const std::size_t drawn = curves_drawn(scenario);
  const char* caption =
      !curves      ? "Learned against true values in replication 0, at some of the test points."
      : regression ? "The true and the learned function in replication 0."
                   : "True and learned probabilities in replication 0, over the class "
                     "histogram of its training set.";
  return side_by_side(
      Figure(name, caption, 9, 4), title, entries, drawn + 2,
      [&](Figure& figure, const KeptEntry& entry) {
        (curves ? add_curves : add_scatter)(figure, scenario, entry, seed);
      },
      [&](Figure& figure) {
        for (std::size_t k = 0; k < drawn && !regression; ++k) {
          figure.legend(output_name(scenario, k), "with lines linewidth 4 " + colour(k, drawn));
        }
        if (curves && drawn < static_cast<std::size_t>(scenario.outputs())) {
          figure.legend("other classes", fmt::format("with boxes {} {}", kBarFill, colour(kGrey)));
        }
        const auto ink = [&](std::size_t k) {
          return regression ? colour(k) : "linecolor 'black'";
        };
        figure.legend(curves ? "true" : "learned = true",
                      "with lines " + (curves ? ink(0) : "linecolor 'black'"));
        if (curves) figure.legend("learned", "with lines linewidth 2.2 dashtype (4,3) " + ink(1));
      });
}

Figure loss_figure(const std::string& name, const std::string& title, const StudyResults& results,
                   const std::vector<const KeptEntry*>& entries) {
  const std::string training = "with lines linewidth 1.5 " + colour(0);
  const std::string validation = "with lines linewidth 1.5 dashtype (5,2) " + colour(1);
  const std::string kept = "with points pointtype 6 linewidth 1.5 linecolor 'black'";
  const auto add_panel = [&](Figure& figure, const KeptEntry& entry) {
    const std::vector<EpochLoss>& history = entry.second.history;
    const sim::Run* run = sim::find_run(results.runs, entry.first);
    PlotRows rows;
    const std::size_t stride = history.size() / 2'000 + 1;
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (std::size_t i = 0; i < history.size(); i += stride) {
      rows.push_back({static_cast<double>(i + 1), history[i].training, history[i].validation});
      for (const double loss : {history[i].training, history[i].validation}) {
        if (!std::isfinite(loss)) continue;
        low = std::min(low, loss);
        high = std::max(high, loss);
      }
    }
    if (low > high) low = high = 0;
    const double margin = 0.05 * (high - low) + 1e-4 * (1 + high);
    figure.layer(rows, "using 1:2 " + training);
    figure.layer(rows, "using 1:3 " + validation);
    if (run != nullptr && run->kept_epoch >= 1 &&
        std::cmp_less_equal(run->kept_epoch, history.size())) {
      figure.layer(
          {{static_cast<double>(run->kept_epoch), history[run->kept_epoch - 1].validation}}, kept);
    }
    figure.command(fmt::format(
        "set xrange [0:{}]; set yrange [{}:{}]; set xlabel 'epoch'; set ylabel '{}'",
        history.size() + 1, low - margin, high + margin, name_of(entry.second.network.shape.loss)));
  };
  return side_by_side(Figure(name, "Loss by epoch in replication 0, without the penalty.", 9, 3.6),
                      title, entries, 3, add_panel, [&](Figure& figure) {
                        figure.legend("training", training);
                        figure.legend("validation", validation);
                        figure.legend("weights kept", kept);
                      });
}

}  // namespace

std::vector<Figure> network_figures(const StudyResults& results, const sim::Scenario& scenario) {
  const std::string& name = scenario.description().name;
  std::vector<Figure> figures;
  for (const sim::Variant& variant : results.design.variants) {
    std::vector<const KeptEntry*> entries;  // The smallest n and the largest.
    for (const int n : results.design.sizes) {
      const auto entry = results.networks.find({name, variant.name, n, 0});
      if (entry == results.networks.end()) continue;
      entries.resize(std::min<std::size_t>(entries.size(), 1));
      entries.push_back(&*entry);
    }
    if (entries.empty()) continue;
    const std::string stem = file_safe(name) + variant_suffix(variant);
    std::string title = shortened(name);
    if (variant.name != sim::kDefaultVariant) title += ", " + shortened(variant.name);
    const std::vector<float>& levels = entries.front()->second.network.shape.quantiles;
    figures.push_back(learned_figure(
        "learned-" + stem,
        levels.empty() ? title : fmt::format("{}, the {} quantile", title, levels.back()), scenario,
        entries, results.design.seed));
    figures.push_back(loss_figure("loss-" + stem, title, results, entries));
  }
  return figures;
}

}  // namespace mlpfleet::tool

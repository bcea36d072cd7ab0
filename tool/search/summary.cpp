#include "tool/search/summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>
#include <utility>

#include "nn/table/csv_writer.hpp"
#include "sim/design/study_file.hpp"
#include "sim/formula/formula.hpp"
#include "sim/statistics/rates.hpp"

namespace mlpfleet::tool {
namespace {

/// The trials of the search that `key` belongs to.
Trials same_search(const Trials& trials, const TrialKey& key) {
  return {trials.lower_bound({key.scenario, key.n, 0}),
          trials.lower_bound({key.scenario, key.n + 1, 0})};
}

std::vector<double> scores(const Trials& trials) {
  std::vector<double> values;
  for (const auto& entry : trials) values.push_back(entry.second.trial.score);
  return values;
}

Figure search_figure(const sim::Design& design, const Trials& trials, const TrialKey& winner) {
  constexpr std::array kLabels = {"learning rate η", "L1 penalty λ", "depth factor L*",
                                  "width exponent m*"};
  Figure figure(fmt::format("search-{}-{}", file_safe(winner.scenario), winner.n), "", 9, 6);
  figure.command(fmt::format(
      "set multiplot layout 2,2 title {} noenhanced margins 0.1,0.96,0.17,0.92 spacing 0.12,0.14\n"
      "set ylabel '{} risk'",
      literal(fmt::format("{}, n = {}", shortened(winner.scenario), winner.n)),
      design.scenario(winner.scenario).is_regression() ? "MSE" : "KL"));
  figure.log_axis("y", scores(trials));
  const std::array<std::string, 3> styles = {
      "with points " + marker(0), "with points " + marker(1),
      "with points pointtype 6 pointsize 2*MARKER_SIZE linecolor 'black'"};
  for (std::size_t j = 0; j < kLabels.size(); ++j) {
    std::array<PlotRows, 3> groups;
    for (const auto& [key, finished] : trials) {
      const std::vector point = {finished.trial.values[j], finished.trial.score};
      groups[std::cmp_less(key.trial, kRandomTrials) ? 0 : 1].push_back(point);
      if (key == winner) groups[2].push_back(point);
    }
    const auto [low, high] = searched_ranges(design.search)[j];
    const double margin = high > low ? 0.03 * (high - low) : 0.1 * low + 1e-9;
    figure.command(fmt::format("set xrange [{}:{}]; set xlabel '{}'", low - margin, high + margin,
                               kLabels[j]));
    figure.command(fmt::format("set format x '%.3g'; set xtics ({}, {}, {}, {})", low,
                               std::lerp(low, high, 1.0 / 3), std::lerp(low, high, 2.0 / 3), high));
    for (std::size_t i = 0; i < groups.size(); ++i) figure.layer(groups[i], styles[i]);
    figure.plot();
  }
  figure.legend("random trials", styles[0]);
  figure.legend("TPE's trials", styles[1]);
  figure.legend("lowest risk", styles[2]);
  figure.plot_shared_legend(0.06);
  return figure;
}

}  // namespace

std::string trials_csv(const sim::Design& design, const Trials& trials) {
  std::ostringstream text;
  nn::CsvWriter csv(text);
  csv.cell("scenario").cell("n").cell("trial");
  for (const std::string_view name : kSearchedNames) csv.cell(name);
  csv.row("depth", "width", "score", "epochs", "collapsed", "diverged");
  for (const auto& [key, finished] : trials) {
    csv.cell(key.scenario).cell(key.n).cell(key.trial);
    for (const double value : finished.trial.values) csv.cell(value);
    const sim::NetworkSettings network = with_trial(design.settings, finished.trial.values).network;
    csv.row(sim::evaluate_in_n(network.depth.text, key.n),
            sim::evaluate_in_n(network.width.text, key.n), finished.trial.score, finished.epochs,
            int{finished.collapsed}, int{finished.diverged});
  }
  return std::move(text).str();
}

Trials winners(const Trials& trials) {
  std::map<std::pair<std::string, int>, const Trials::value_type*> leaders;
  for (const auto& entry : trials) {
    const auto*& leader = leaders[{entry.first.scenario, entry.first.n}];
    if (leader == nullptr || entry.second.trial.score < leader->second.trial.score) leader = &entry;
  }
  Trials best;
  for (const auto& leader : leaders) best.insert(*leader.second);
  return best;
}

std::string best_study_file(const sim::Design& design, const Trials& trials) {
  std::multimap<double, TrialKey> ranking;
  for (const auto& [key, finished] : winners(trials)) {
    const double share =
        finished.trial.score / sim::quantile(scores(same_search(trials, key)), 0.5);
    ranking.emplace(std::isnan(share) ? HUGE_VAL : share, key);
  }
  const TrialKey& key = ranking.begin()->second;
  sim::Design best = design;
  best.settings = best.variants.front().settings =
      with_trial(design.settings, trials.at(key).trial.values);
  return fmt::format("# The values of trial {} for {} at n = {}.\n{}", key.trial,
                     file_safe(key.scenario), key.n, sim::to_toml(best));
}

std::vector<Figure> search_figures(const sim::Design& design, const Trials& trials) {
  std::vector<Figure> figures;
  for (const auto& winner : winners(trials)) {
    figures.push_back(search_figure(design, same_search(trials, winner.first), winner.first));
  }
  return figures;
}

}  // namespace mlpfleet::tool

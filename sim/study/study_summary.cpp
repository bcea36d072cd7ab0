#include "sim/study/study_summary.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "sim/study/plan.hpp"
#include "sim/study/study_rates.hpp"

namespace mlpfleet::sim {
namespace {

/// One risk of a cell's runs, by replication.
std::map<int, double> risks_in(std::span<const Run> cell, std::size_t risk) {
  std::map<int, double> values;
  for (const Run& run : cell) {
    if (const std::optional<double> value = risks_of(run).risks[risk])
      values[run.key.replication] = *value;
  }
  return values;
}

/// Makes the test set only once it is needed.
class ConstantRisks {
 public:
  ConstantRisks(const Design& design, const ScenarioDescription& scenario)
      : design_(design), scenario_(scenario) {}

  double of(const Variant& variant, int n) {
    if (!scenario_.is_regression()) return kNotANumber;
    if (!test_set_) test_set_ = make_test_set(design_, Scenario(scenario_));
    const auto [entry, is_new] =
        by_levels_.try_emplace(make_recipe(variant.settings, scenario_, n).shape.quantiles);
    if (is_new) entry->second = test_set_->constant_risk(entry->first);
    return entry->second;
  }

 private:
  const Design& design_;
  const ScenarioDescription& scenario_;
  std::optional<TestSet> test_set_;
  std::map<std::vector<float>, double> by_levels_;
};

void add_cells(const Design& design, const ScenarioDescription& scenario, std::span<const Run> runs,
               std::vector<CellSummary>& cells) {
  ConstantRisks constants(design, scenario);
  for (const Variant& variant : design.variants) {
    for (const int n : design.sizes) {
      const std::span cell = cell_runs(runs, {scenario.name, variant.name, n});
      const std::size_t failed =
          std::ranges::count_if(cell, [](const Run& run) { return risks_of(run).failed; });
      for (std::size_t risk = 0; risk < kRiskNames.size(); ++risk) {
        std::vector<double> values;
        for (const auto& entry : risks_in(cell, risk)) values.push_back(entry.second);
        if (values.empty()) continue;
        cells.push_back({scenario.name, variant.name, n, kRiskNames[risk], describe_sample(values),
                         failed, constants.of(variant, n),
                         summarise(values, design.rates.summary)});
      }
    }
  }
}

/// The levels whose true quantiles a variant is scored against. Noise is symmetric, so the
/// function is the median.
std::vector<double> levels_of(const Variant& variant, const ScenarioDescription& scenario) {
  const TrainingFormulas& training = variant.settings.training;
  return scenario.is_regression() && training.loss == RegressionLoss::quantile ? training.quantiles
                                                                               : std::vector{0.5};
}

void add_differences(const RunKey& key, const std::string& baseline, std::span<const Run> runs,
                     std::vector<PairedDifference>& list) {
  for (std::size_t risk = 0; risk < kRiskNames.size(); ++risk) {
    const std::map<int, double> others =
        risks_in(cell_runs(runs, {key.scenario, baseline, key.n}), risk);
    std::vector<double> differences;
    for (const auto& [replication, value] : risks_in(cell_runs(runs, key), risk)) {
      if (others.contains(replication)) differences.push_back(value - others.at(replication));
    }
    if (!differences.empty())
      list.push_back({key.scenario, key.variant, baseline, key.n, kRiskNames[risk],
                      describe_sample(differences)});
  }
}

}  // namespace

StudySummary summarise_study(const Design& design, std::span<const Run> runs) {
  StudySummary summary;
  const std::vector<Variant>& variants = design.variants;
  for (const ScenarioDescription& scenario : design.scenarios) {
    add_cells(design, scenario, runs, summary.cells);
    for (std::size_t baseline = 0;
         baseline < (variants.size() > kMostVariantsInPairs ? 1 : variants.size()); ++baseline) {
      for (const Variant& variant : std::span(variants).subspan(baseline + 1)) {
        if (levels_of(variant, scenario) != levels_of(variants[baseline], scenario)) continue;
        for (const int n : design.sizes)
          add_differences({scenario.name, variant.name, n}, variants[baseline].name, runs,
                          summary.differences);
      }
    }
  }
  return summary;
}

}  // namespace mlpfleet::sim

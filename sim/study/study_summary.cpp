#include "sim/study/study_summary.hpp"

#include <map>
#include <tuple>

#include "sim/study/plan.hpp"

namespace mlpfleet::sim {
namespace {

/// Keeps the test set of one scenario at a time, and makes it only once it is needed.
class ConstantRisks {
 public:
  explicit ConstantRisks(const Design& design) : design_(design) {}

  double of(const RunKey& key) {
    const ScenarioDescription& scenario = design_.scenario(key.scenario);
    if (!scenario.is_regression()) return kNotANumber;
    if (&scenario != scenario_) {
      scenario_ = &scenario;
      test_set_ = make_test_set(design_, Scenario(scenario));
      by_levels_.clear();
    }
    const auto [entry, is_new] = by_levels_.try_emplace(
        make_recipe(design_.variant(key.variant).settings, scenario, key.n).shape.quantiles);
    if (is_new) entry->second = test_set_->constant_risk(entry->first);
    return entry->second;
  }

 private:
  const Design& design_;
  const ScenarioDescription* scenario_ = nullptr;
  std::optional<TestSet> test_set_;
  std::map<std::vector<float>, double> by_levels_;
};

using ByReplication = std::map<int, const RunRisks*>;
using RunsByCell = std::map<std::tuple<std::string_view, std::string_view, int>, ByReplication>;

void add_cells(const ByReplication& cell, Summary chosen, std::vector<CellSummary>& cells) {
  std::size_t failed = 0;
  double constant_risk = 0;
  double count = 0;
  for (const auto& [replication, run] : cell) {
    failed += run->failed ? 1 : 0;
    constant_risk += (run->constant_risk - constant_risk) / ++count;
  }
  for (std::size_t risk = 0; risk < kRiskNames.size(); ++risk) {
    std::vector<double> values;
    for (const auto& [replication, run] : cell) {
      if (run->risks[risk]) values.push_back(*run->risks[risk]);
    }
    if (values.empty()) continue;
    const RunRisks& any = *cell.begin()->second;
    cells.push_back({any.scenario, any.variant, static_cast<int>(any.n), kRiskNames[risk],
                     describe_sample(values), failed, constant_risk, summarise(values, chosen)});
  }
}

/// The levels whose true quantiles a variant is scored against. Noise is symmetric, so the
/// function is the median.
std::vector<double> levels_of(const Variant& variant, const ScenarioDescription& scenario) {
  const TrainingFormulas& training = variant.settings.training;
  return scenario.is_regression() && training.loss == RegressionLoss::quantile ? training.quantiles
                                                                               : std::vector{0.5};
}

void add_differences(const ByReplication& cell, const ByReplication& baseline,
                     std::vector<PairedDifference>& list) {
  for (std::size_t risk = 0; risk < kRiskNames.size(); ++risk) {
    std::vector<double> differences;
    for (const auto& [replication, run] : cell) {
      const auto other = baseline.find(replication);
      if (other != baseline.end() && run->risks[risk] && other->second->risks[risk])
        differences.push_back(*run->risks[risk] - *other->second->risks[risk]);
    }
    if (differences.empty()) continue;
    const RunRisks& any = *cell.begin()->second;
    list.push_back({any.scenario, any.variant, baseline.begin()->second->variant,
                    static_cast<int>(any.n), kRiskNames[risk], describe_sample(differences)});
  }
}

}  // namespace

StudySummary summarise_study(const Design& design, std::span<const Run> runs) {
  ConstantRisks constants(design);
  std::vector<RunRisks> risks;
  for (const Run& run : runs) {
    const auto& [scenario, variant, n, replication] = run.key;
    const bool goes_on = !risks.empty() && risks.back().n == n && risks.back().variant == variant &&
                         risks.back().scenario == scenario;
    risks.push_back({scenario,
                     variant,
                     n,
                     {run.risks.kl, run.risks.kl_truncated, run.risks.mse},
                     run.diverged || run.risks.collapsed,
                     replication,
                     goes_on ? risks.back().constant_risk : constants.of(run.key)});
  }
  return summarise_risks(design, std::move(risks));
}

StudySummary summarise_risks(const Design& design, std::vector<RunRisks> runs) {
  StudySummary summary{std::move(runs)};
  if (design.sizes.front() > 0) summary.rates = fit_rates(summary.runs, design.rates);
  RunsByCell cells;
  for (const RunRisks& run : summary.runs)
    cells[{run.scenario, run.variant, run.n}][run.replication] = &run;
  const std::vector<Variant>& variants = design.variants;
  const std::size_t baselines = variants.size() > kMostVariantsInPairs ? 1 : variants.size();
  for (const ScenarioDescription& scenario : design.scenarios) {
    for (const Variant& variant : variants) {
      for (const int n : design.sizes)
        add_cells(cells[{scenario.name, variant.name, n}], design.rates.summary, summary.cells);
    }
    for (std::size_t baseline = 0; baseline < baselines; ++baseline) {
      for (const Variant& variant : std::span(variants).subspan(baseline + 1)) {
        if (levels_of(variant, scenario) != levels_of(variants[baseline], scenario)) continue;
        for (const int n : design.sizes) {
          add_differences(cells[{scenario.name, variant.name, n}],
                          cells[{scenario.name, variants[baseline].name, n}], summary.differences);
        }
      }
    }
  }
  return summary;
}

std::optional<double> theory_rate(const Design& design, const Rate& rate) {
  const ScenarioDescription& scenario = design.scenario(rate.scenario);
  return design.variant(rate.variant).settings.estimator == Estimator::network
             ? theory_exponent(scenario)
             : unstructured_exponent(scenario);
}

}  // namespace mlpfleet::sim

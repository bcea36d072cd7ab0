#include "sim/study/study_rates.hpp"

namespace mlpfleet::sim {

std::vector<Rate> fit_study_rates(const Design& design, std::span<const Run> runs) {
  std::vector<RunRisks> risks;
  risks.reserve(runs.size());
  for (const Run& run : runs) {
    risks.push_back({run.key.scenario,
                     run.key.variant,
                     run.key.n,
                     {run.risks.kl, run.risks.kl_truncated, run.risks.mse}});
  }
  return fit_rates(risks, {design.rates.log_power, design.rates.resamples});
}

std::optional<double> theory_rate(const Design& design, const Rate& rate) {
  const ScenarioDescription& scenario = design.scenario(rate.scenario);
  return design.variant(rate.variant).settings.estimator == Estimator::network
             ? theory_exponent(scenario)
             : unstructured_exponent(scenario);
}

}  // namespace mlpfleet::sim

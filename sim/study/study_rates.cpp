#include "sim/study/study_rates.hpp"

namespace mlpfleet::sim {

RunRisks risks_of(const Run& run) {
  return {run.key.scenario,
          run.key.variant,
          run.key.n,
          {run.risks.kl, run.risks.kl_truncated, run.risks.mse},
          run.diverged || run.risks.collapsed};
}

std::vector<Rate> fit_study_rates(const Design& design, std::span<const Run> runs) {
  std::vector<RunRisks> risks;
  risks.reserve(runs.size());
  for (const Run& run : runs) risks.push_back(risks_of(run));
  return fit_rates(risks, design.rates);
}

std::optional<double> theory_rate(const Design& design, const Rate& rate) {
  const ScenarioDescription& scenario = design.scenario(rate.scenario);
  return design.variant(rate.variant).settings.estimator == Estimator::network
             ? theory_exponent(scenario)
             : unstructured_exponent(scenario);
}

}  // namespace mlpfleet::sim

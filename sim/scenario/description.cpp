#include "sim/scenario/description.hpp"

#include <algorithm>
#include <cmath>

namespace mlpfleet::sim {
namespace {

/// -s / (s + d), also for an infinite s.
double minimax_exponent(double smoothness, double variables) {
  return std::isinf(smoothness) ? -1 : -smoothness / (smoothness + variables);
}

/// The stages, each with its smoothness as it shows through the rougher stages around it.
std::vector<CompositionStage> effective_stages(const ScenarioDescription& description) {
  std::vector<CompositionStage> stages = description.composition;
  if (stages.empty() && description.beta) stages = {{description.dimension, *description.beta}};
  double roughness = 1;
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    const double own = stage->beta;
    stage->beta *= roughness;
    roughness *= std::min(own, 1.0);
  }
  return stages;
}

std::optional<double> slowest_stage(const ScenarioDescription& description, auto variables_of) {
  std::optional<double> slowest;
  for (const CompositionStage& stage : effective_stages(description)) {
    slowest = std::max(slowest.value_or(-1), minimax_exponent(2 * stage.beta, variables_of(stage)));
  }
  return slowest;
}

}  // namespace

std::vector<std::string> input_names(int dimension) {
  std::vector<std::string> names;
  for (int j = 1; j <= dimension; ++j) names.push_back("x" + std::to_string(j));
  return names;
}

std::optional<double> theory_exponent(const ScenarioDescription& description) {
  if (description.is_regression()) {
    return slowest_stage(description,
                         [](const CompositionStage& stage) { return stage.variables; });
  }
  if (!description.alpha || !description.beta) return std::nullopt;
  return minimax_exponent((1 + std::min(*description.alpha, 1.0)) * *description.beta,
                          description.dimension);
}

std::optional<double> unstructured_exponent(const ScenarioDescription& description) {
  if (!description.is_regression()) return std::nullopt;
  return slowest_stage(description, [&](const CompositionStage&) { return description.dimension; });
}

}  // namespace mlpfleet::sim

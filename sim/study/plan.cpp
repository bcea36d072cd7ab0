#include "sim/study/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "mlpfleet/backend.hpp"
#include "sim/formula/elementary.hpp"
#include "sim/scenario/stream.hpp"
#include "sim/study/neighbours.hpp"

namespace mlpfleet::sim {
namespace {

/// A penalty kills most units of a large network, and dead units are skipped. So beyond the size of
/// the thesis's smallest network, time grows far more slowly than the dense arithmetic.
double network_cost(const Recipe& recipe, int n) {
  constexpr double kSmallNetworkFlops = 20'000;
  const double dense = estimated_cost(recipe.shape, n, recipe.training);
  const double excess = dense_step_flops(recipe.shape, 1) / kSmallNetworkFlops;
  return recipe.training.l1 > 0 && excess > 1 ? dense / elementary::pow(excess, 2.0 / 3) : dense;
}

}  // namespace

TestSet make_test_set(const Design& design, const Scenario& scenario) {
  const auto key = stream_key(design.seed, scenario.description().name, 0, 0, Role::test);
  return {scenario, scenario.sample_inputs(key, design.evaluation.test_size)};
}

Plan::Plan(Design checked) : design(std::move(checked)) {
  for (std::size_t s = 0; s < design.scenarios.size(); ++s) {
    const ScenarioDescription& scenario = design.scenarios[s];
    scenarios.emplace_back(scenario);
    for (std::size_t v = 0; v < design.variants.size(); ++v) {
      const Settings& settings = design.variants[v].settings;
      for (const int n : design.sizes) {
        Cell& cell = cells.emplace_back(Cell{s, v, n, make_recipe(settings, scenario, n)});
        cell.cost =
            settings.estimator == Estimator::network
                ? network_cost(cell.recipe, n)
                : neighbours_cost(scenario.dimension, n,
                                  cell.recipe.validation_size + design.evaluation.test_size);
      }
    }
  }
  const auto rank = [this](const Cell& cell) {
    return std::tuple<double, const std::string&, const std::string&, int>(
        -cell.cost, design.scenarios[cell.scenario].name, design.variants[cell.variant].name,
        -cell.n);
  };
  std::sort(cells.begin(), cells.end(),
            [&](const Cell& a, const Cell& b) { return rank(a) < rank(b); });
}

int Plan::find_cell(const RunKey& key) const {
  const std::size_t scenario = &design.scenario(key.scenario) - design.scenarios.data();
  const std::size_t variant = &design.variant(key.variant) - design.variants.data();
  const auto found = std::find_if(cells.begin(), cells.end(), [&](const Cell& cell) {
    return cell.scenario == scenario && cell.variant == variant && cell.n == key.n;
  });
  if (found == cells.end()) {
    throw InvalidInput(
        fmt::format("the study has no size {}; it has {}", key.n, fmt::join(design.sizes, ", ")));
  }
  return static_cast<int>(found - cells.begin());
}

Task Plan::first_task(int cell, int replication) const {
  Task task{cell, replication};
  const Settings& own = settings(task);
  if (own.estimator != Estimator::network) return task;
  if (!own.retraining.enabled) {
    task.networks = own.training.restarts;
  } else if (replication < own.retraining.first_replications) {
    task.networks = own.retraining.first_networks;
  }
  return task;
}

bool Plan::retrains(const Task& task) const {
  return settings(task).estimator == Estimator::network && settings(task).retraining.enabled;
}

bool Plan::keeps_network(const Task& task) const {
  return settings(task).estimator == Estimator::network &&
         (task.replication == 0 || design.keep_networks == KeepNetworks::all);
}

const Cell& Plan::cell(const Task& task) const { return cells.at(task.cell); }

const Settings& Plan::settings(const Task& task) const {
  return design.variants[cell(task).variant].settings;
}

RunKey Plan::key(const Task& task) const {
  const Cell& own = cell(task);
  return {design.scenarios[own.scenario].name, design.variants[own.variant].name, own.n,
          task.replication};
}

}  // namespace mlpfleet::sim

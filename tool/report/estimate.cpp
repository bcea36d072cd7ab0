#include "tool/report/estimate.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <numeric>

namespace mlpfleet::tool {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kProbingSeconds = 5;
constexpr double kShortestProbe = 0.1;
constexpr int kShrinkFactor = 8;

/// The seconds for one network of the cell on each thread, unless that is over `limit`.
std::optional<double> time_cell(const sim::Plan& plan, int cell, const Backend& backend,
                                double limit, const std::stop_token& stop) {
  std::vector<sim::Task> tasks;
  for (int thread = 0; thread < backend.threads(); ++thread) tasks.push_back({cell, thread});
  sim::TaskList queue(std::move(tasks), [](const sim::Task&, const sim::Outcome&) {});
  std::stop_source abandon;
  const std::stop_callback on_stop(stop, [&] { abandon.request_stop(); });
  const auto start = std::chrono::steady_clock::now();
  auto run = std::async(std::launch::async,
                        [&] { sim::run_tasks(plan, backend, queue, abandon.get_token()); });
  if (run.wait_for(Seconds(limit)) == std::future_status::timeout) abandon.request_stop();
  run.get();
  if (abandon.stop_requested()) return std::nullopt;
  return Seconds(std::chrono::steady_clock::now() - start).count();
}

/// For a cell too long to wait for: times a fraction of its data, and then of its epochs.
double time_shrunken(sim::Plan plan, int index, const Backend& backend, double limit,
                     const std::stop_token& stop) {
  sim::Cell& cell = plan.cells[index];
  int& epochs = cell.recipe.training.max_epochs;
  const auto cost = [&] { return estimated_cost(cell.recipe.shape, cell.n, cell.recipe.training); };
  const double whole_cost = cost();
  for (;;) {
    for (int* size :
         {&cell.recipe.validation_size, &plan.design.evaluation.test_size,
          cell.n > cell.recipe.training.batch_size || epochs == 1 ? &cell.n : &epochs}) {
      *size = std::max(*size / kShrinkFactor, 1);
    }
    const auto seconds = time_cell(plan, index, backend, limit, stop);
    if (seconds || stop.stop_requested() || (cell.n == 1 && epochs == 1)) {
      return seconds.value_or(limit) * whole_cost / cost();
    }
  }
}

TimeRange extrapolate(const sim::Plan& plan, const sim::Cell& timed, double seconds,
                      const sim::Cell& cell) {
  const sim::Settings& settings = plan.design.variants[cell.variant].settings;
  if (settings.estimator != sim::Estimator::network) {
    return {seconds * cell.cost / timed.cost, seconds * cell.cost / timed.cost};
  }
  const int validation = cell.recipe.validation_size / 3;  // It has one of a step's three products.
  const auto scaled = [&](const Shape& shape) {
    return seconds * estimated_cost(shape, cell.n + validation, cell.recipe.training) /
           estimated_cost(timed.recipe.shape, timed.n + validation, timed.recipe.training);
  };
  const double dense = scaled(cell.recipe.shape);
  return {cell.recipe.training.l1 > 0 ? std::min(dense, scaled(timed.recipe.shape)) : dense, dense};
}

/// Fills in the seconds of one variant's cells, which `cells` lists cheapest first.
void estimate_variant(const sim::Plan& plan, const std::vector<int>& cells, const Backend& backend,
                      double budget, const std::stop_token& stop, std::vector<TimeRange>& ranges) {
  const sim::Cell* timed = nullptr;
  double seconds = 0;
  for (const int index : cells) {
    const sim::Cell& cell = plan.cells[index];
    if (!timed || (cell.n > timed->n && budget > extrapolate(plan, *timed, seconds, cell).dense)) {
      auto taken = time_cell(plan, index, backend, budget, stop);
      if (!taken && !timed) taken = time_shrunken(plan, index, backend, budget / 4, stop);
      budget -= taken.value_or(budget);
      if (taken) {
        timed = &cell;
        seconds = *taken;
      }
    }
    ranges[index] = extrapolate(plan, *timed, seconds, cell);
  }
}

}  // namespace

std::vector<TimeRange> estimate_seconds(const sim::Plan& plan, const Backend& backend,
                                        const std::stop_token& stop) {
  std::vector<std::vector<int>> by_variant(plan.design.variants.size());
  for (int cell = static_cast<int>(plan.cells.size()) - 1; cell >= 0; --cell) {
    by_variant[plan.cells[cell].variant].push_back(cell);
  }
  const double budget =
      std::max(kProbingSeconds / static_cast<double>(by_variant.size()), kShortestProbe);
  std::vector<TimeRange> seconds(plan.cells.size());
  for (const std::vector<int>& cells : by_variant) {
    estimate_variant(plan, cells, backend, budget, stop, seconds);
  }
  return seconds;
}

double estimate_bytes(const sim::Plan& plan, int threads) {
  constexpr double kProgram = 20e6;
  constexpr double kPerRun = 600;         // Its figures, its task and its line of runs.csv.
  constexpr double kCopiesOfWeights = 7;  // Initial, current, two moments, kept, result, best.
  const sim::Design& design = plan.design;

  double per_thread = 0;
  double kept_networks = 0;
  for (const sim::Cell& cell : plan.cells) {
    const Shape& shape = cell.recipe.shape;
    const double weights = static_cast<double>(shape.parameter_count());
    const double points = cell.n + cell.recipe.validation_size;
    const double units = std::accumulate(shape.widths.begin(), shape.widths.end(), 0.0);
    const double floats = points * (shape.inputs() + 2) + kCopiesOfWeights * weights +
                          2 * units * std::min(cell.recipe.training.batch_size, cell.n) +
                          1.0 * design.evaluation.test_size * shape.outputs();
    per_thread = std::max(per_thread, sizeof(float) * floats);
    kept_networks += sizeof(float) * weights;
  }
  double test_sets = 0;
  for (const sim::ScenarioDescription& scenario : design.scenarios) {
    if (test_sets > sim::kTestSetBudgetBytes) break;
    test_sets += static_cast<double>(sim::test_set_bytes(scenario, design.evaluation.test_size));
  }
  const double runs = static_cast<double>(plan.cells.size()) * design.replications;
  return kProgram + std::min<double>(threads, runs) * per_thread + test_sets + kept_networks +
         kPerRun * runs;
}

}  // namespace mlpfleet::tool

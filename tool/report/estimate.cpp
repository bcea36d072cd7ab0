#include "tool/report/estimate.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <numeric>

#include "support/parallel.hpp"

namespace mlpfleet::tool {
namespace {

using Seconds = std::chrono::duration<double>;

using Clock = std::chrono::steady_clock;

constexpr double kProbingSeconds = 4;
constexpr double kShortestProbe = 0.1;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

/// The seconds for one network of the cell on each thread, unless that is over `limit`.
std::optional<double> time_cell(const sim::Plan& plan, int cell, const Backend& backend,
                                double limit, const std::stop_token& stop) {
  std::vector<sim::Task> tasks;
  for (int thread = 0; thread < backend.threads(); ++thread) tasks.push_back({cell, thread});
  sim::TaskList queue(std::move(tasks), [](const sim::Task&, const sim::Outcome&) {});
  std::stop_source abandon;
  const std::stop_callback on_stop(stop, [&] { abandon.request_stop(); });
  const auto start = Clock::now();
  auto run = std::async(std::launch::async,
                        [&] { sim::run_tasks(plan, backend, queue, abandon.get_token()); });
  if (run.wait_for(Seconds(limit)) == std::future_status::timeout) abandon.request_stop();
  run.get();
  if (abandon.stop_requested()) return std::nullopt;
  return seconds_since(start);
}

/// A network whose step takes moments, and whose arithmetic runs at about the speed of `shape`'s.
Shape stand_in_for(Shape shape) {
  constexpr std::size_t kMostParameters = 2'500'000;
  std::vector<int>& widths = shape.widths;
  while (shape.parameter_count() > kMostParameters && widths.size() > 4)
    widths.erase(widths.begin() + 2);
  while (shape.parameter_count() > kMostParameters && widths.size() > 2) {
    int& widest = *std::max_element(widths.begin() + 1, widths.end() - 1);
    widest = widest * 9 / 10;
  }
  return shape;
}

/// For a cell too long to wait for: times a few steps of a stand-in, on every thread.
TimeRange time_steps(const sim::Plan& plan, const sim::Cell& cell, const Backend& backend,
                     double limit) {
  constexpr int kMostRows = 256;
  constexpr int kSetUpCopies = 2;  // Making a network costs about what storing and scoring it does.
  const Shape& shape = cell.recipe.shape;
  const TrainingSettings& settings = cell.recipe.training;
  const int rows = std::min({settings.batch_size, cell.n, kMostRows});
  const sim::Dataset batch = plan.scenarios[cell.scenario].sample(0, rows);
  const Shape stand_in = stand_in_for(shape);
  std::atomic<double> set_up = 0, step = 0;
  support::run_workers(backend.threads(), {}, [&](const std::stop_token&) {
    auto start = Clock::now();
    const auto trainer = backend.trainer(stand_in, initialise(stand_in, 0).parameters,
                                         {.learning_rate = 1e-9F, .batch_size = rows});
    set_up += seconds_since(start);
    int steps = 0;
    for (start = Clock::now(); steps == 0 || seconds_since(start) < limit; ++steps)
      trainer->step(batch.view());
    step += seconds_since(start) / steps;
  });

  // A row that is only predicted has one of a step's three products.
  const double scale =
      dense_step_flops(shape, 1) / dense_step_flops(stand_in, 1) / backend.threads();
  const double row = scale * step / rows;
  const int held_out = cell.recipe.validation_size;
  const bool is_within_n = plan.design.variants[cell.variant].settings.validation.within_n;
  const double trained = cell.n - (is_within_n ? held_out : 0);
  const double once =
      kSetUpCopies * scale * set_up + row * (trained + plan.design.evaluation.test_size) / 3;
  const double epoch = row * (trained + held_out / 3.0);
  const int fewest = settings.patience > 0 ? std::min(settings.max_epochs, settings.patience + 1)
                                           : settings.max_epochs;
  const double likely = estimated_cost(shape, 1, settings) / dense_step_flops(shape, 1);
  return {once + fewest * epoch, once + likely * epoch};
}

TimeRange extrapolate(const sim::Plan& plan, const sim::Cell& timed, TimeRange seconds,
                      const sim::Cell& cell) {
  const sim::Settings& settings = plan.design.variants[cell.variant].settings;
  if (settings.estimator != sim::Estimator::network) {
    return {seconds.least * cell.cost / timed.cost, seconds.most * cell.cost / timed.cost};
  }
  const int validation = cell.recipe.validation_size / 3;  // It has one of a step's three products.
  const auto scaled = [&](const Shape& shape) {
    return estimated_cost(shape, cell.n + validation, cell.recipe.training) /
           estimated_cost(timed.recipe.shape, timed.n + validation, timed.recipe.training);
  };
  // The penalty may kill so many units that a sample costs no more than in the timed network.
  const double dense = scaled(cell.recipe.shape);
  const double sparse =
      cell.recipe.training.l1 > 0 ? std::min(dense, scaled(timed.recipe.shape)) : dense;
  return {seconds.least * sparse, seconds.most * dense};
}

/// Nearest neighbours are timed on less data, and on less still until they finish.
TimeRange time_fewer_points(sim::Plan plan, int index, const Backend& backend, double limit,
                            const std::stop_token& stop) {
  constexpr int kShrinkFactor = 8;
  sim::Cell& cell = plan.cells[index];
  for (double factor = kShrinkFactor;; factor *= kShrinkFactor) {
    for (int* size : {&cell.n, &cell.recipe.validation_size, &plan.design.evaluation.test_size})
      *size = std::max(*size / kShrinkFactor, 1);
    const auto seconds = time_cell(plan, index, backend, limit, stop);
    if (seconds || stop.stop_requested() || cell.n == 1)
      return {factor * seconds.value_or(limit), factor * seconds.value_or(limit)};
  }
}

/// Fills in the seconds of one variant's cells, which `cells` lists cheapest first.
void estimate_variant(const sim::Plan& plan, const std::vector<int>& cells, const Backend& backend,
                      double budget, const std::stop_token& stop, std::vector<TimeRange>& ranges) {
  const auto start = Clock::now();
  const sim::Cell* timed = &plan.cells[cells.front()];
  const bool is_network =
      plan.design.variants[timed->variant].settings.estimator == sim::Estimator::network;
  TimeRange seconds = is_network
                          ? time_steps(plan, *timed, backend, budget / 20)
                          : time_fewer_points(plan, cells.front(), backend, budget / 8, stop);
  for (const int index : cells) {
    const sim::Cell& cell = plan.cells[index];
    const double left = budget - seconds_since(start);
    const TimeRange expected = extrapolate(plan, *timed, seconds, cell);
    if (&cell == timed ? left > expected.least / 4 &&
                             stand_in_for(cell.recipe.shape).widths == cell.recipe.shape.widths
                       : cell.n > timed->n && left > expected.most) {
      if (const auto taken = time_cell(plan, index, backend, left, stop)) {
        timed = &cell;
        seconds = {*taken, *taken};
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

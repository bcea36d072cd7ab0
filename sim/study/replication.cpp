#include "sim/study/replication.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mlpfleet/failure.hpp"
#include "mlpfleet/network.hpp"
#include "sim/study/neighbours.hpp"

namespace mlpfleet::sim {

Replication::Replication(const Plan& plan, const Task& task)
    : plan_(plan), task_(task), losses_(task.networks) {}

// The variant is in no key, so variants share their data, initial weights and batch orders.
std::uint64_t Replication::key(Role role) const {
  const Cell& cell = plan_.cell(task_);
  return stream_key(plan_.design.seed, plan_.design.scenarios[cell.scenario].name, cell.n,
                    task_.replication, role);
}

void Replication::sample_once() {
  const std::scoped_lock lock(mutex_);
  if (training_.size > 0) return;
  const Cell& cell = plan_.cell(task_);
  const Scenario& scenario = plan_.scenarios[cell.scenario];
  const ValidationSettings& validation = plan_.settings(task_).validation;
  validation_ = scenario.sample(key(Role::validation), validation.size, validation.targets);
  training_ = scenario.sample(key(Role::training), cell.n);
}

Job Replication::job(int index) {
  sample_once();
  const Recipe& recipe = plan_.cell(task_).recipe;
  const int network = task_.first_network + index;
  const std::uint64_t weights_seed = kernels::random_bits(key(Role::weights), network);
  return {.shape = recipe.shape,
          .parameters = initialise(recipe.shape, weights_seed, recipe.initialisation).parameters,
          .training = training_.view(),
          .validation = validation_.view(),
          .settings = recipe.training,
          .seed = kernels::random_bits(key(Role::batch_order), network)};
}

bool Replication::record(int index, FitResult result) {
  const std::scoped_lock lock(mutex_);
  losses_[index] = {result.training_loss, result.validation_loss};
  // The index breaks ties, so that the order of finishing decides nothing.
  const auto rank = [this](int i) {
    return std::pair(plan_.retrains(task_) ? losses_[i].training : losses_[i].validation, i);
  };
  if (best_index_ < 0 || rank(index) < rank(best_index_)) {
    best_index_ = index;
    best_ = std::move(result);
  }
  return ++finished_ == task_.networks;
}

Outcome Replication::evaluate(const Backend& backend, const TestSet& test_set) {
  const Shape& shape = plan_.cell(task_).recipe.shape;
  const EvaluationSettings& evaluation = plan_.design.evaluation;
  Run run{
      .key = plan_.key(task_),
      .risks = test_set.score(*backend.predictor(shape, best_.parameters), evaluation.truncation),
      .networks = losses_,
      .evaluated = best_index_,
      .epochs = static_cast<int>(best_.history.size()),
      .kept_epoch = best_.kept_epoch,
      .stop_reason = best_.stop_reason};
  for (const float parameter : best_.parameters) {
    run.sparsity += std::abs(parameter) > evaluation.sparsity_threshold ? 1 : 0;
  }
  run.diverged = has_diverged(best_, constant_prediction_loss(shape, validation_.view()));
  return {std::move(run), {{shape, std::move(best_.parameters)}, std::move(best_.history)}};
}

std::optional<Outcome> Replication::evaluate_neighbours(const TestSet& test_set,
                                                        const std::stop_token& stop) {
  sample_once();
  const auto fit = fit_neighbours(training_, validation_, test_set.inputs(), stop);
  if (!fit) return std::nullopt;
  return Outcome{
      {.key = plan_.key(task_), .risks = test_set.score(fit->predictions), .neighbours = fit->k}};
}

}  // namespace mlpfleet::sim

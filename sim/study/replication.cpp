#include "sim/study/replication.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mlpfleet/failure.hpp"
#include "mlpfleet/network.hpp"
#include "sim/study/neighbours.hpp"

namespace mlpfleet::sim {

Replication::Replication(const Plan& plan, const Task& task)
    : plan_(plan),
      task_(task),
      standardising_(plan.cell(task).recipe.shape),
      losses_(task.networks) {}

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
  const Settings& settings = plan_.settings(task_);
  const ValidationSettings& validation = settings.validation;
  const int held_out = cell.recipe.validation_size;
  const int rows = validation.within_n ? std::max(cell.n - held_out, 1) : cell.n;
  validation_ = scenario.sample(key(validation.within_n ? Role::training : Role::validation),
                                held_out, validation.targets, validation.within_n ? rows : 0);
  training_ = scenario.sample(key(Role::training), rows);
  if (!settings.network.standardise || settings.estimator != Estimator::network) return;
  standardising_ = Standardising(cell.recipe.shape, training_);
  standardising_.apply(training_);
  standardising_.apply(validation_);
}

Job Replication::job(int index) {
  sample_once();
  const Recipe& recipe = plan_.cell(task_).recipe;
  const int network = task_.first_network + index;
  const std::uint64_t weights_seed = kernels::random_bits(key(Role::weights), network);
  return {.shape = standardising_.shape(),
          .parameters = standardising_.start(
              initialise(recipe.shape, weights_seed, recipe.initialisation).parameters),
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

double Replication::constant_loss() const {
  const Shape& shape = standardising_.shape();
  const double on_validation = constant_prediction_loss(shape, validation_.view());
  // The few rows that are held out of a small n may happen to be alike, which would flatter the
  // constant.
  return plan_.settings(task_).validation.within_n
             ? std::max(on_validation, constant_prediction_loss(shape, training_.view()))
             : on_validation;
}

Outcome Replication::evaluate(const Backend& backend, const TestSet& test_set) {
  const Shape& shape = plan_.cell(task_).recipe.shape;
  const EvaluationSettings& evaluation = plan_.design.evaluation;
  const auto counts = [&](float parameter) {
    return std::abs(parameter) > evaluation.sparsity_threshold;
  };
  const std::int64_t sparsity = std::ranges::count_if(best_.parameters, counts);
  standardising_.undo(best_.parameters);
  const auto predictor = backend.predictor(shape, best_.parameters);
  Run run{.key = plan_.key(task_),
          .risks = shape.quantiles.empty() ? test_set.score(*predictor, evaluation.truncation)
                                           : test_set.score_quantiles(*predictor, shape.quantiles),
          .networks = losses_,
          .evaluated = best_index_,
          .epochs = static_cast<int>(best_.history.size()),
          .kept_epoch = best_.kept_epoch,
          .stop_reason = best_.stop_reason,
          .diverged = has_diverged(best_, constant_loss()),
          .sparsity = sparsity};
  return {std::move(run), {{shape, std::move(best_.parameters)}, std::move(best_.history)}};
}

std::optional<Outcome> Replication::evaluate_neighbours(const TestSet& test_set,
                                                        const std::stop_token& stop) {
  sample_once();
  const auto fit = fit_neighbours(training_, validation_, plan_.cell(task_).recipe.shape.outputs(),
                                  test_set.inputs(), stop);
  if (!fit) return std::nullopt;
  return Outcome{{.key = plan_.key(task_),
                  .risks = test_set.score(fit->predictions, plan_.design.evaluation.truncation),
                  .neighbours = fit->k}};
}

}  // namespace mlpfleet::sim

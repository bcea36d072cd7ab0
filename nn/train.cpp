#include "mlpfleet/train.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "mlpfleet/failure.hpp"
#include "nn/encoded_task.hpp"
#include "nn/ensemble.hpp"
#include "nn/held_out.hpp"
#include "nn/longest_first.hpp"
#include "nn/preparation.hpp"
#include "nn/reach.hpp"
#include "nn/scaling.hpp"
#include "nn/verdict.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

double cost_of(const TrainTask& task) {
  const std::size_t rows = nn::value_count(task.samples.inputs) / task.samples.columns;
  return estimated_cost(nn::shape_of(task), rows, nn::settings_for(task, rows));
}

/// One training of a task.
struct Attempt {
  std::size_t task;
  double cost;
  std::vector<double> least_scales = {};
  int epochs_reported = 0;

  /// Leaves scales in a first attempt that needs a second.
  void review(const Backend& backend, const TrainTask& given, const TrainResult& result) {
    if (!least_scales.empty() || result.fit.stop_reason == StopReason::diverged) return;
    least_scales = nn::scales_within_reach(backend, given, result.model);
  }
};

std::vector<double> costs_of(std::span<const Attempt> attempts) {
  std::vector<double> costs;
  for (const Attempt& attempt : attempts) costs.push_back(attempt.cost);
  return costs;
}

/// Prepares a task's data only when its turn comes, so that a large fleet holds few copies.
class TaskFleet final : public nn::LongestFirst {
 public:
  TaskFleet(const Backend& backend, std::span<Attempt> attempts, std::span<const TrainTask> tasks,
            std::vector<TrainResult>& results, const TrainProgress& on_progress)
      : LongestFirst(costs_of(attempts)),
        backend_(backend),
        attempts_(attempts),
        tasks_(tasks),
        results_(results),
        on_progress_(on_progress) {}

  void finish(const Job& job, FitResult fit) override {
    Attempt& attempt = attempts_[job.id];
    const TrainTask& task = tasks_[attempt.task];
    TrainResult& result = results_[attempt.task];
    losses(job, fit.history);
    const double constant_loss =
        nn::judge(backend_, job, fit, task.options.validation.columns != 0);
    result.training_rows = job.training.size;
    result.validation_rows = job.validation.size;
    result.constant_validation_loss = job.validation.size > 0 ? constant_loss : 0;
    if (job.validation.size > 0 && fit.stop_reason != StopReason::diverged) {
      Evaluation held_out(job.shape);
      const std::span<const float> parameters = fit.parameters;
      nn::evaluate_mean(backend_, job.shape, {&parameters, 1}, job.validation, held_out);
      result.validation_score = held_out.score();
    }
    result.model.network = {job.shape, std::exchange(fit.parameters, {})};
    result.fit = std::move(fit);
    attempt.review(backend_, task, result);
  }

  void progress(const Job& job, int epochs_done) override {
    if (on_progress_) on_progress_(attempts_[job.id].task, epochs_done);
  }

  void losses(const Job& job, std::span<const EpochLoss> history) override {
    Attempt& attempt = attempts_[job.id];
    const auto& on_epoch = tasks_[attempt.task].options.on_epoch;
    for (int& done = attempt.epochs_reported; on_epoch && done < std::ssize(history); ++done) {
      on_epoch(done + 1, history[done]);
    }
  }

 private:
  Job make_job(std::size_t index) override {
    const Attempt& attempt = attempts_[index];
    Model& model = results_[attempt.task].model;
    return nn::prepare_job(nn::EncodedTask(tasks_[attempt.task], model), model,
                           attempt.least_scales);
  }

  const Backend& backend_;
  std::span<Attempt> attempts_;
  std::span<const TrainTask> tasks_;
  std::vector<TrainResult>& results_;
  const TrainProgress& on_progress_;
};

void run_attempts(const Backend& backend, std::span<Attempt> attempts,
                  std::span<const TrainTask> tasks, std::vector<TrainResult>& results,
                  const std::stop_token& stop, const TrainProgress& progress) {
  const auto ensembles = std::stable_partition(
      attempts.begin(), attempts.end(),
      [&](const Attempt& attempt) { return !tasks[attempt.task].options.ensemble; });
  TaskFleet fleet(backend, {attempts.begin(), ensembles}, tasks, results, progress);
  if (fleet.size() > 0) backend.fit(fleet, stop);
  for (Attempt& attempt : std::span(ensembles, attempts.end())) {
    if (stop.stop_requested()) return;
    TrainResult& result = results[attempt.task];
    nn::train_ensemble(backend, nn::EncodedTask(tasks[attempt.task], result.model),
                       attempt.least_scales, result, stop, [&](int epochs) {
                         if (progress) progress(attempt.task, epochs);
                       });
    if (!stop.stop_requested()) attempt.review(backend, tasks[attempt.task], result);
  }
}

}  // namespace

std::vector<TrainResult> train(const Backend& backend, std::span<const TrainTask> tasks,
                               std::stop_token stop, const TrainProgress& progress) {
  std::vector<TrainResult> results(tasks.size());
  std::vector<Attempt> attempts;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (stop.stop_requested()) return results;
    naming_item("task", index, tasks.size(), [&] {
      results[index] = nn::choose_encodings(tasks[index]);
      const nn::EncodedTask encoded(tasks[index], results[index].model);
      nn::check_encoded(encoded);
      attempts.push_back({index, cost_of(encoded)});
    });
    if (const auto& tell = tasks[index].options.on_columns) tell(results[index].columns);
  }
  run_attempts(backend, attempts, tasks, results, stop, progress);

  std::erase_if(attempts, [](const Attempt& attempt) { return attempt.least_scales.empty(); });
  for (Attempt& attempt : attempts) {
    attempt.epochs_reported = 0;
    results[attempt.task] = nn::choose_encodings(tasks[attempt.task]);
  }
  run_attempts(backend, attempts, tasks, results, stop, progress);
  return results;
}

TrainResult train(const Backend& backend, const Samples& samples, const TrainOptions& options,
                  std::stop_token stop, const TrainProgress& progress) {
  const TrainTask task{samples, options};
  TrainResult result = std::move(train(backend, {&task, 1}, std::move(stop), progress).front());
  if (result.fit.stop_reason == StopReason::diverged) {
    throw std::runtime_error("the network " + describe_divergence(result.fit));
  }
  return result;
}

TrainingSettings resolved_settings(const TrainOptions& options, TaskKind task, std::size_t rows) {
  return nn::settings_for({{.loss = usual_loss(task)}, options}, rows);
}

Model untrained_model(const TrainTask& task) {
  require(!task.options.ensemble, "an ensemble has no untrained model");
  Model model = nn::choose_encodings(task).model;
  const nn::EncodedTask encoded(task, model);
  nn::check_encoded(encoded);
  nn::start_model(encoded, model);
  return model;
}

TrainResult train_on_piece(const Backend& backend, const TrainTask& task, StreamState& state,
                           const std::stop_token& stop) {
  TrainResult result = nn::choose_encodings(task);
  const nn::EncodedTask encoded(task, result.model);
  nn::check_encoded(encoded);
  require(task.options.start != nullptr, "training on a piece needs a model to start from");
  require(!task.options.balance_classes,
          "one piece of the data cannot tell how to balance the classes; give their weights");
  require(task.options.validation.columns == 0, "training on a piece takes no validation rows");
  StreamState next{.rows = state.rows, .mean_weight = state.mean_weight};
  Job job = nn::prepare_piece(encoded, next, result.model);
  const auto trainer = backend.trainer(job.shape, job.parameters, job.settings);
  if (const TrainerState& earlier = state.optimiser; earlier.steps > 0) {
    trainer->set_state(
        {std::move(job.parameters), earlier.first_moment, earlier.second_moment, earlier.steps});
  }
  double loss_sum = 0;
  for (std::size_t first = 0; first < job.training.size; first += job.settings.batch_size) {
    if (stop.stop_requested()) return result;
    const DataView batch = slice(job.shape, job.training, first, job.settings.batch_size);
    loss_sum += trainer->step(batch) * static_cast<double>(batch.size);
  }

  TrainerState after = trainer->state();
  const auto is_finite = [](float value) { return std::isfinite(value); };
  const bool is_sound = std::isfinite(loss_sum) &&
                        std::ranges::all_of(after.parameters, is_finite) &&
                        std::ranges::all_of(after.second_moment, is_finite);
  const float loss =
      is_sound ? static_cast<float>(loss_sum / static_cast<double>(job.training.size)) : kUnbounded;
  result.fit = {.history = {{loss, loss}},
                .stop_reason = is_sound ? StopReason::max_epochs : StopReason::diverged,
                .kept_epoch = is_sound ? 1 : 0,
                .training_loss = loss,
                .validation_loss = loss};
  result.training_rows = job.training.size;
  result.model.network = {job.shape, std::exchange(after.parameters, {})};
  if (is_sound) state = {std::move(after), next.rows, next.mean_weight};
  if (task.options.on_epoch) task.options.on_epoch(1, result.fit.history.front());
  return result;
}

}  // namespace mlpfleet

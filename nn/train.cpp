#include "mlpfleet/train.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "mlpfleet/failure.hpp"
#include "nn/longest_first.hpp"
#include "nn/preparation.hpp"
#include "nn/scaling.hpp"
#include "nn/verdict.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

double cost_of(const TrainTask& task) {
  const std::size_t rows = nn::value_count(task.samples.inputs) / task.samples.columns;
  return estimated_cost(nn::shape_of(task), rows, nn::settings_for(task, rows));
}

/// Prepares a task's data only when its turn comes, so that a large fleet holds few copies.
class TaskFleet final : public nn::LongestFirst {
 public:
  TaskFleet(const Backend& backend, const std::vector<double>& costs,
            std::span<const TrainTask> tasks, std::vector<TrainResult>& results,
            const TrainProgress& on_progress)
      : LongestFirst(costs),
        backend_(backend),
        tasks_(tasks),
        results_(results),
        on_progress_(on_progress),
        epochs_reported_(tasks.size()) {}

  void finish(const Job& job, FitResult fit) override {
    losses(job, fit.history);
    const double constant_loss = nn::judge(backend_, job, fit);
    results_[job.id].training_rows = job.training.size;
    results_[job.id].validation_rows = job.validation.size;
    results_[job.id].constant_validation_loss = job.validation.size > 0 ? constant_loss : 0;
    results_[job.id].model.network = {job.shape, std::exchange(fit.parameters, {})};
    results_[job.id].fit = std::move(fit);
  }

  void progress(const Job& job, int epochs_done) override {
    if (on_progress_) on_progress_(job.id, epochs_done);
  }

  void losses(const Job& job, std::span<const EpochLoss> history) override {
    const auto& on_epoch = tasks_[job.id].options.on_epoch;
    for (int& done = epochs_reported_[job.id]; on_epoch && done < std::ssize(history); ++done) {
      on_epoch(done + 1, history[done]);
    }
  }

 private:
  Job make_job(std::size_t index) override {
    return nn::prepare_job(tasks_[index], results_[index].model);
  }

  const Backend& backend_;
  std::span<const TrainTask> tasks_;
  std::vector<TrainResult>& results_;
  const TrainProgress& on_progress_;
  std::vector<int> epochs_reported_;
};

}  // namespace

std::vector<TrainResult> train(const Backend& backend, std::span<const TrainTask> tasks,
                               std::stop_token stop, const TrainProgress& progress) {
  std::vector<TrainResult> results(tasks.size());
  std::vector<double> costs;
  for (const TrainTask& task : tasks) {
    if (stop.stop_requested()) return results;
    naming_item("task", costs.size(), tasks.size(), [&] { check(task); });
    costs.push_back(cost_of(task));
  }
  TaskFleet fleet(backend, costs, tasks, results, progress);
  backend.fit(fleet, std::move(stop));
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

TrainResult train_on_piece(const Backend& backend, const TrainTask& task, StreamState& state,
                           const std::stop_token& stop) {
  check(task);
  require(task.options.start != nullptr, "training on a piece needs a model to start from");
  require(!task.options.balance_classes,
          "one piece of the data cannot tell how to balance classes");
  TrainResult result;
  Job job = nn::prepare_piece(task, state.rows, result.model);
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
  if (is_sound) state = {std::move(after), state.rows + job.training.size};
  return result;
}

}  // namespace mlpfleet

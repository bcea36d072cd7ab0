// Initial weights, and whole trainings.

#include <algorithm>
#include <cmath>

#include "nn/c_api/boundary.hpp"
#include "nn/c_api/conversions.hpp"
#include "support/require.hpp"

using namespace mlpfleet;
using namespace mlpfleet::c_api;

namespace {

void report_divergence(std::size_t index, const FitResult& result) {
  if (result.stop_reason != StopReason::diverged) return;
  throw Diverged("network " + std::to_string(index) + " " + describe_divergence(result));
}

Job job_from(const mlpf_job& job) {
  Network network = network_from(&job.network);
  return {.shape = network.shape,
          .parameters = std::move(network.parameters),
          .training = data_from(job.training, network.shape),
          .validation = data_from(job.validation, network.shape),
          .settings = settings_from(job.settings),
          .seed = job.seed};
}

mlpf_task task_with(const TrainOptions& defaults, std::span<const int> hidden) {
  return {.loss = MLPF_CROSS_ENTROPY,
          .hidden = hidden.data(),
          .hidden_count = static_cast<int>(hidden.size()),
          .settings = to_c(defaults.training),
          .standardise = defaults.standardise,
          .validation_fraction = defaults.validation_fraction,
          .seed = defaults.seed,
          .initialisation = static_cast<int>(defaults.initialisation),
          .ensemble = defaults.ensemble};
}

}  // namespace

mlpf_status mlpf_count_parameters(const int* widths, int width_count, size_t* count) {
  return guarded([&] {
    const Shape shape{widths_from(widths, width_count), Loss::squared};
    check(shape);
    *not_null(count, "count") = shape.parameter_count();
  });
}

mlpf_status mlpf_initialise(const mlpf_network* network, uint64_t seed) {
  return mlpf_initialise_as(network, seed, MLPF_INIT_HE);
}

mlpf_status mlpf_initialise_as(const mlpf_network* network, uint64_t seed, int initialisation) {
  return guarded([&] {
    const Network made = initialise(shape_from(*not_null(network, "network")), seed,
                                    initialisation_from(initialisation));
    std::copy(made.parameters.begin(), made.parameters.end(), network->parameters);
  });
}

mlpf_settings mlpf_default_settings() { return to_c(TrainingSettings{}); }

mlpf_status mlpf_fit(const mlpf_backend* backend, mlpf_job* jobs, size_t count) {
  return guarded([&] {
    const std::span given(not_null(jobs, "jobs"), count);
    for (mlpf_job& job : given) job.summary = {};
    std::vector<Job> fleet;
    for (const mlpf_job& job : given) {
      fleet.push_back(naming_item("job", fleet.size(), count, [&] { return job_from(job); }));
    }
    const auto results = fit(*not_null(backend, "backend")->backend, std::move(fleet));
    for (std::size_t index = 0; index < count; ++index) {
      jobs[index].summary = to_c(results[index]);
      if (results[index].stop_reason == StopReason::diverged) continue;
      std::ranges::copy(results[index].parameters, jobs[index].network.parameters);
    }
    for (std::size_t index = 0; index < count; ++index) report_divergence(index, results[index]);
  });
}

mlpf_task mlpf_default_task() {
  return task_with({.hidden = {}}, kDefaultHidden);  // Without its list it allocates nothing.
}

mlpf_task mlpf_default_ensemble_task() {
  return task_with({.hidden = {}, .training = kEnsembleSettings, .ensemble = true},
                   kEnsembleHidden);
}

mlpf_status mlpf_train(const mlpf_backend* backend, mlpf_task* tasks, size_t count) {
  return guarded([&] {
    const std::span given(not_null(tasks, "tasks"), count);
    for (mlpf_task& task : given) {
      task.model = nullptr;
      task.summary = {};
      task.validation_score = NAN;
    }
    std::vector<TrainTask> fleet;
    std::vector<std::vector<Column>> columns(count);
    for (const mlpf_task& task : given) {
      fleet.push_back(naming_item("task", fleet.size(), count, [&] {
        return task_from(task,
                         columns[fleet.size()] = columns_from(task.columns, task.data.columns));
      }));
    }
    auto results = train(*not_null(backend, "backend")->backend, fleet);
    for (std::size_t index = 0; index < count; ++index) {
      tasks[index].summary = to_c(results[index].fit);
      if (results[index].fit.stop_reason == StopReason::diverged) continue;
      tasks[index].validation_score = results[index].validation_score.value_or(NAN);
      tasks[index].model = new mlpf_model(std::move(results[index].model));
    }
    for (std::size_t index = 0; index < count; ++index)
      report_divergence(index, results[index].fit);
  });
}

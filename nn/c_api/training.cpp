// Initial weights, the trainer, and whole trainings.

#include <algorithm>
#include <cmath>

#include "nn/c_api/boundary.hpp"
#include "nn/c_api/conversions.hpp"
#include "support/require.hpp"

using namespace mlpfleet;
using namespace mlpfleet::c_api;

struct mlpf_trainer {
  std::shared_ptr<const Backend> backend;
  Shape shape;
  std::unique_ptr<Trainer> trainer;
};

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

}  // namespace

mlpf_status mlpf_count_parameters(const int* widths, int width_count, size_t* count) {
  return guarded([&] {
    const Shape shape{widths_from(widths, width_count), Loss::squared};
    check(shape);
    *not_null(count, "count") = shape.parameter_count();
  });
}

mlpf_status mlpf_initialise(const mlpf_network* network, uint64_t seed) {
  return guarded([&] {
    const Network made = initialise(shape_from(*not_null(network, "network")), seed);
    std::copy(made.parameters.begin(), made.parameters.end(), network->parameters);
  });
}

mlpf_settings mlpf_default_settings() { return to_c(TrainingSettings{}); }

mlpf_status mlpf_trainer_create(const mlpf_backend* backend, const mlpf_network* network,
                                const mlpf_settings* settings, mlpf_trainer** trainer) {
  return create(trainer, [&] {
    const Network start = network_from(network);
    auto made = not_null(backend, "backend")
                    ->backend->trainer(start.shape, start.parameters,
                                       settings_from(*not_null(settings, "settings")));
    return mlpf_trainer{backend->backend, start.shape, std::move(made)};
  });
}

mlpf_status mlpf_trainer_step(mlpf_trainer* trainer, const mlpf_data* batch, float* loss) {
  return guarded([&] {
    not_null(trainer, "trainer");
    const float before =
        trainer->trainer->step(data_from(*not_null(batch, "batch"), trainer->shape));
    if (loss != nullptr) *loss = before;
    if (!std::isfinite(before)) throw Diverged("the loss is not finite; lower the learning rate");
  });
}

mlpf_status mlpf_trainer_state(mlpf_trainer* trainer, size_t parameter_count, float* parameters,
                               float* first_moment, float* second_moment, int64_t* steps) {
  return guarded([&] {
    const TrainerState state = not_null(trainer, "trainer")->trainer->state();
    require_count("parameters", parameter_count, state.parameters.size());
    const auto copy_out = [](const std::vector<float>& values, float* destination) {
      if (destination != nullptr) std::copy(values.begin(), values.end(), destination);
    };
    copy_out(state.parameters, parameters);
    copy_out(state.first_moment, first_moment);
    copy_out(state.second_moment, second_moment);
    if (steps != nullptr) *steps = state.steps;
  });
}

void mlpf_trainer_destroy(mlpf_trainer* trainer) { delete trainer; }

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
  const TrainOptions defaults{.hidden = {}};  // Without its list it allocates nothing.
  return {.loss = MLPF_CROSS_ENTROPY,
          .hidden = kDefaultHidden.data(),
          .hidden_count = kDefaultHidden.size(),
          .settings = to_c(defaults.training),
          .standardise = defaults.standardise,
          .validation_fraction = defaults.validation_fraction,
          .seed = defaults.seed};
}

mlpf_status mlpf_train(const mlpf_backend* backend, mlpf_task* tasks, size_t count) {
  return guarded([&] {
    const std::span given(not_null(tasks, "tasks"), count);
    for (mlpf_task& task : given) {
      task.model = nullptr;
      task.summary = {};
    }
    std::vector<TrainTask> fleet;
    for (const mlpf_task& task : given) {
      fleet.push_back(naming_item("task", fleet.size(), count, [&] { return task_from(task); }));
    }
    auto results = train(*not_null(backend, "backend")->backend, fleet);
    for (std::size_t index = 0; index < count; ++index) {
      tasks[index].summary = to_c(results[index].fit);
      if (results[index].fit.stop_reason == StopReason::diverged) continue;
      tasks[index].model = new mlpf_model(std::move(results[index].model));
    }
    for (std::size_t index = 0; index < count; ++index)
      report_divergence(index, results[index].fit);
  });
}

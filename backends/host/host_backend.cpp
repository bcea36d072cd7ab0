#include "backends/host/host_backend.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "backends/checks.hpp"
#include "backends/host/flush_denormals.hpp"
#include "backends/jobs.hpp"
#include "backends/sample_weights.hpp"
#include "kernels/summation.hpp"
#include "kernels/training_loop.hpp"
#include "support/parallel.hpp"

namespace mlpfleet::backends {
namespace {

/// Lets the training loop drive a `HostNetwork`. It pauses after each epoch and on a stop request.
class HostEngine {
 public:
  HostEngine(HostNetwork& network, const Job& job, std::stop_token stop)
      : network_(network),
        job_(job),
        training_(with_unit_weights(job.training, training_weights_)),
        validation_(with_unit_weights(job.validation, validation_weights_)),
        stop_(std::move(stop)) {}

  static bool leads() { return true; }
  static bool agree(bool answer) { return answer; }
  bool should_pause() { return std::exchange(epoch_ended_, false) || stop_.stop_requested(); }
  void step(const kernels::Step& step) {
    training_loss_.add(network_.step(training_, step.batch, step.update));
  }
  float take_training_loss_sum() { return std::exchange(training_loss_, {}).total; }
  float mean_loss(kernels::DataPart split) {
    const DataView& data = split == kernels::DataPart::training ? training_ : validation_;
    return network_.loss_sum(data) / static_cast<float>(data.size);
  }
  float penalty_sum() { return network_.penalty_sum(kernels::penalty_sum_of(job_.settings)); }
  void record(int /*epoch*/, const EpochLoss& loss) {
    history_.push_back(loss);
    epoch_ended_ = true;
  }
  void save() { network_.save(); }
  void restore() { network_.restore(); }

  [[nodiscard]] const std::vector<EpochLoss>& history() const { return history_; }

 private:
  HostNetwork& network_;
  const Job& job_;
  std::vector<float> training_weights_;
  std::vector<float> validation_weights_;
  DataView training_;
  DataView validation_;
  std::stop_token stop_;
  kernels::CompensatedSum training_loss_;
  std::vector<EpochLoss> history_;
  bool epoch_ended_ = false;
};

std::optional<FitResult> run_job(const Job& job, std::unique_ptr<HostNetwork> network, Fleet& fleet,
                                 const std::stop_token& stop) {
  HostEngine engine(*network, job, stop);
  const kernels::TrainingPlan plan = plan_of(job);
  kernels::Progress progress;
  for (;;) {
    {
      const FlushDenormals mode;  // The fleet's own code runs in the caller's mode.
      if (kernels::train(engine, plan, progress)) {
        std::vector<float> parameters(job.parameters.size());
        network->read(Array::parameters, parameters.data());
        return result_of(progress, std::move(parameters), engine.history());
      }
    }
    if (stop.stop_requested()) return std::nullopt;
    fleet.progress(job, progress.epochs);
    fleet.losses(job, engine.history());
  }
}

}  // namespace

double HostBackend::measure_peak() const {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kDuration(100);
  constexpr std::int64_t kRounds = 100'000;
  std::atomic<double> total = 0;
  support::run_workers(threads_, {}, [&](const std::stop_token&) {
    double best = 0;
    for (auto start = Clock::now(), end = start + kDuration; start < end; start = Clock::now()) {
      const double operations = kernels_.peak_flops(kRounds);
      best = std::max(
          best,
          operations / std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    }
    total += best;
  });
  return total;
}

void HostBackend::fit(Fleet& fleet, std::stop_token stop) const {
  const int workers = static_cast<int>(std::clamp<std::size_t>(fleet.size(), 1, threads_));
  support::run_workers(workers, stop, [&](const std::stop_token& ending) {
    while (!ending.stop_requested()) {
      const std::optional<Job> job = fleet.next();
      if (!job) return;
      check(*job);
      const NetworkRequest request{Purpose::job, job->shape, job->parameters, largest_batch(*job),
                                   threads_ / workers};
      if (auto result = run_job(*job, make_network(request), fleet, ending)) {
        fleet.finish(*job, std::move(*result));
      }
    }
  });
}

std::unique_ptr<Predictor> HostBackend::predictor(const Shape& shape,
                                                  std::span<const float> parameters) const {
  check_network(shape, parameters);
  return make_trainer(make_network({Purpose::predictor, shape, parameters, 0,
                                    support::threads_available(threads_)}),
                      shape, {.batch_size = 0});
}

std::unique_ptr<Trainer> HostBackend::trainer(const Shape& shape, std::span<const float> parameters,
                                              const TrainingSettings& settings) const {
  check_trainer(shape, parameters, settings);
  return make_trainer(make_network({Purpose::trainer, shape, parameters, settings.batch_size,
                                    support::threads_available(threads_)}),
                      shape, settings);
}

}  // namespace mlpfleet::backends

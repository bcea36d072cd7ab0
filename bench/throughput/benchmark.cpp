#include "bench/throughput/benchmark.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <stdexcept>

#include "mlpfleet/fit.hpp"

namespace mlpfleet::bench {
namespace {

constexpr int kRepeats = 5;
constexpr double kSecondsPerRepeat = 0.06;
constexpr std::size_t kValidationSamples = 10'000;
/// Enough to fill the largest cards a few times over.
constexpr int kNetworksPerGpu = 528;

bool is_gpu(const std::string& backend) { return backend == "cuda" || backend == "cublas"; }

/// Serves one job many times. Equal jobs end together, so no thread idles at the end.
class Copies final : public Fleet {
 public:
  Copies(const Job& job, int count) : job_(job), count_(count) {}
  [[nodiscard]] std::size_t size() const override { return count_; }
  std::optional<Job> next() override {
    return served_++ < count_ ? std::optional(job_) : std::nullopt;
  }
  void finish(const Job& /*job*/, FitResult result) override { epochs += result.history.size(); }

  std::atomic<std::size_t> epochs = 0;

 private:
  const Job& job_;
  int count_;
  std::atomic<int> served_ = 0;
};

/// One backend under test.
class TimedBackend {
 public:
  TimedBackend(const BackendStatus& status, const BenchmarkPlan& plan, std::stop_token stop)
      : plan_(plan),
        stop_(std::move(stop)),
        baseline_(status.baseline),
        skips_(plan.options.skip_dead_units && !baseline_),
        backend_(make_backend(status.name, plan.options)) {
    BackendOptions dense = plan.options;
    dense.skip_dead_units = false;
    dense_ = make_backend(status.name, dense);
    peak_ = backend_->measure_peak();
    const int cards = std::max(1, static_cast<int>(plan.options.devices.size()));
    const int enough = is_gpu(status.name) ? kNetworksPerGpu * cards : backend_->threads();
    networks_ = plan.networks > 0 ? plan.networks : enough;
  }

  /// A fit's start and end cost far more than a step, on a GPU above all. So the time is that of
  /// the epochs after the first, and these grow until they outlast the first.
  [[nodiscard]] Measurement dense_steps(const Workload& workload) const {
    constexpr int kMostBatches = 32;  // Long epochs dilute what a training does between them.
    constexpr int kMostEpochs = 20'000;
    check_results(*dense_, baseline_, workload);
    const auto run = [&](Job& job, int epochs) {
      job.settings.patience = 0;
      job.settings.max_epochs = epochs;
      return timed_fit(*dense_, job);
    };

    Job job;
    int epochs = 3;
    double first_epoch = 0;
    for (int batches = 1; !stop_.stop_requested();) {
      job = synthetic_job(workload, static_cast<std::size_t>(batches) * workload.batch, 0);
      first_epoch = std::min(run(job, 1).seconds, run(job, 1).seconds);
      const double later = run(job, epochs).seconds - first_epoch;
      if (later >= std::max(kSecondsPerRepeat * plan_.effort, first_epoch) || epochs > kMostEpochs)
        break;
      (batches < kMostBatches ? batches : epochs) *= 2;
    }
    if (stop_.stop_requested()) return {};

    std::vector<Timing> repeats(kRepeats);
    for (Timing& repeat : repeats) {
      first_epoch = std::min(first_epoch, run(job, 1).seconds);
      repeat = run(job, epochs);
    }
    std::vector<double> times;
    for (const Timing& repeat : repeats) {
      times.push_back((repeat.seconds - first_epoch) / steps_in(job, repeat.epochs - 1));
    }
    std::sort(times.begin(), times.end());
    Measurement row = row_of("dense step", job, times[kRepeats / 2], epochs, false);
    row.spread = (times.back() - times.front()) / times[kRepeats / 2];
    return row;
  }

  /// Without skipping every epoch costs the same, so a few stand for the whole training. Gives
  /// nothing where even one would take too long.
  [[nodiscard]] std::optional<Measurement> training(const Workload& workload,
                                                    const Measurement& dense) const {
    constexpr double kDenseSeconds = 1.5;
    constexpr double kDenseSecondsWhenSkipping = 150;
    const double epoch_seconds = dense.us_per_step * 1e-6 * networks_ *
                                 static_cast<double>(workload.samples) / workload.batch;
    const bool runs_long = skips_ && backend_->name() != "portable";
    const double epochs =
        (runs_long ? kDenseSecondsWhenSkipping : kDenseSeconds) * plan_.effort / epoch_seconds;
    if (epochs < (baseline_ ? 0.05 : 1) || (skips_ && !runs_long)) return std::nullopt;

    if (skips_) check_results(*backend_, baseline_, workload);
    Job job = synthetic_job(workload, workload.samples, kValidationSamples);
    job.settings.max_epochs =
        static_cast<int>(std::clamp<double>(epochs, 1, job.settings.max_epochs));
    const Timing timing = timed_fit(*backend_, job);
    // A training ends with one forward pass over its data, which counts as a third of an epoch.
    return row_of("training", job, timing.seconds / steps_in(job, timing.epochs + 1.0 / 3),
                  timing.epochs, skips_);
  }

 private:
  struct Timing {
    double seconds = 0;
    double epochs = 0;  ///< Of one network.
  };

  [[nodiscard]] Timing timed_fit(const Backend& backend, const Job& job) const {
    Copies fleet(job, networks_);
    const auto start = std::chrono::steady_clock::now();
    backend.fit(fleet, stop_);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    return {took.count(), static_cast<double>(fleet.epochs) / networks_};
  }

  /// Of all the networks.
  [[nodiscard]] double steps_in(const Job& job, double epochs) const {
    return networks_ * epochs *
           std::ceil(static_cast<double>(job.training.size) / job.settings.batch_size);
  }

  [[nodiscard]] Measurement row_of(const char* workload, const Job& job, double seconds,
                                   double epochs, bool skipping) const {
    Measurement row{workload,
                    job.shape.widths,
                    job.settings.batch_size,
                    backend_->name(),
                    backend_->description(),
                    backend_->threads(),
                    networks_,
                    skipping,
                    epochs,
                    seconds * 1e6};
    if (!skipping) {
      row.gflops = dense_step_flops(job.shape, row.batch) / seconds / 1e9;
      if (peak_ > 0) row.share_of_peak = *row.gflops / peak_;
    }
    return row;
  }

  const BenchmarkPlan& plan_;
  std::stop_token stop_;
  bool baseline_;
  bool skips_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Backend> dense_;
  double peak_ = 0;
  int networks_ = 0;
};

std::vector<TimedBackend> contenders(const BenchmarkPlan& plan, const std::stop_token& stop) {
  const std::string wanted =
      plan.backend.empty() ? "" : make_backend(plan.backend, plan.options)->name();
  std::vector<TimedBackend> all;
  for (const BackendStatus& status : list_backends()) {
    if (wanted.empty() ? status.usable : status.name == wanted)
      all.emplace_back(status, plan, stop);
  }
  return all;
}

/// Each row is compared with the baseline on the same kind of hardware.
void add_ratios(std::vector<Measurement>& group) {
  for (Measurement& row : group) {
    const char* const baseline = is_gpu(row.backend) ? "cublas" : "openblas";
    for (const Measurement& other : group) {
      if (other.backend == baseline) row.ratio_to_baseline = other.us_per_step / row.us_per_step;
    }
  }
}

}  // namespace

void check_results(const Backend& backend, bool baseline, const Workload& workload) {
  // The portable backend is slow, so large networks get few samples.
  const double affordable = 2e8 / dense_step_flops({workload.layers}, 1);
  const auto samples =
      static_cast<std::size_t>(std::clamp<double>(affordable, 1, std::min(workload.batch, 40)));
  Job job = synthetic_job(workload, samples, samples);
  job.settings.max_epochs = 2;
  job.settings.keep = Keep::last_epoch;
  const FitResult expected = fit(*make_backend("portable"), job);
  const FitResult actual = fit(backend, job);
  const bool agrees = baseline ? std::abs(actual.training_loss - expected.training_loss) <=
                                     1e-3F * (1 + expected.training_loss)
                               : actual.parameters == expected.parameters;
  if (!agrees) {
    throw std::runtime_error("backend '" + backend.name() + "' gives a wrong result on layers " +
                             describe_layers(workload.layers));
  }
}

std::vector<Measurement> run_benchmark(const BenchmarkPlan& plan, const std::stop_token& stop,
                                       const std::function<void(double)>& progress) {
  // A whole training takes about as long as timing dense steps this often.
  constexpr double kTrainingWeight = 4;
  const std::vector<TimedBackend> all = contenders(plan, stop);
  const auto weight = [](const Workload& workload) {
    return workload.samples > 0 ? 1 + kTrainingWeight : 1;
  };
  double total = 0;
  for (const Workload& workload : plan.workloads)
    total += weight(workload) * static_cast<double>(all.size());

  std::vector<Measurement> rows;
  std::vector<Measurement> trainings;
  double done = 0;
  for (const Workload& workload : plan.workloads) {
    std::vector<Measurement> dense;
    std::vector<Measurement> whole;
    for (const TimedBackend& contender : all) {
      dense.push_back(contender.dense_steps(workload));
      if (workload.samples > 0 && !stop.stop_requested()) {
        if (const auto row = contender.training(workload, dense.back())) whole.push_back(*row);
      }
      if (stop.stop_requested()) return {};
      done += weight(workload);
      progress(done / total);
    }
    add_ratios(dense);
    add_ratios(whole);
    rows.insert(rows.end(), dense.begin(), dense.end());
    trainings.insert(trainings.end(), whole.begin(), whole.end());
  }
  rows.insert(rows.end(), trainings.begin(), trainings.end());
  return rows;
}

}  // namespace mlpfleet::bench

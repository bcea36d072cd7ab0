#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "mlpfleet/error.hpp"
#include "mlpfleet/export.h"
#include "mlpfleet/operations.hpp"
#include "mlpfleet/shape.hpp"
#include "mlpfleet/trainer.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet {

/// One whole training. Its result depends on these fields alone.
struct Job {
  std::size_t id = 0;  ///< The caller's own.
  Shape shape;
  std::vector<float> parameters;
  DataView training;
  DataView validation;  ///< If empty, the training loss is monitored.
  TrainingSettings settings;
  std::uint64_t seed = 0;                  ///< Of the batch order.
  std::shared_ptr<const void> data_owner;  ///< Optional: held for as long as the job lives.
};

/// Throws `InvalidInput` unless a backend can train the job.
MLPFLEET_API void check(const Job& job);

/// A training that overflows ends with that epoch, whose losses are then infinite. If it had kept
/// no weights yet, every parameter is a NaN, and the two losses below are infinite too.
struct FitResult {
  std::vector<float> parameters;   ///< The kept weights.
  std::vector<EpochLoss> history;  ///< One entry per epoch run.
  StopReason stop_reason = StopReason::running;
  int kept_epoch = 0;         ///< Counted from 1; 0 if the network diverged before any was kept.
  float training_loss = 0;    ///< Of the kept weights, without the penalty.
  float validation_loss = 0;  ///< Likewise; without validation data, a copy of `training_loss`.

  // `fit` and `train` set these two.
  bool cut_short = false;  ///< The cap on epochs came before it had converged.
  bool collapsed = false;  ///< It gives every sample the same outputs.
};

/// A lazy source of jobs, and the sink of their results. A backend calls it from several threads at
/// once, so making data and scoring results run in parallel too. Serve long jobs first.
class MLPFLEET_API Fleet {
 public:
  virtual ~Fleet() = default;
  /// At most this many jobs will come. With fewer jobs than threads, large networks share the rest.
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Called as the backend has room. Once it has returned nothing, it must keep doing so.
  virtual std::optional<Job> next() = 0;
  virtual void finish(const Job& job, FitResult result) = 0;
  /// Called now and then while a job runs.
  virtual void progress(const Job& /*job*/, int /*epochs_done*/) {}
  /// Likewise, with the losses of all epochs so far. A GPU gives these with the result only.
  virtual void losses(const Job& /*job*/, std::span<const EpochLoss> /*history*/) {}
};

/// What a job is expected to cost beside others, for serving the longest first.
MLPFLEET_API double estimated_cost(const Shape& shape, std::size_t samples,
                                   const TrainingSettings& settings);

/// Thread-safe. Bad arguments throw `InvalidInput`.
class MLPFLEET_API Backend {
 public:
  virtual ~Backend() = default;
  /// Never "auto".
  [[nodiscard]] virtual std::string name() const = 0;
  /// For people: the hardware, and what was chosen on it.
  [[nodiscard]] virtual std::string description() const = 0;
  /// For people: why "auto" took the CPU on a machine with NVIDIA's driver. Otherwise empty.
  [[nodiscard]] virtual std::string why_no_gpu() const { return ""; }
  [[nodiscard]] virtual int threads() const = 0;
  /// Measures the multiply-add peak of what the backend computes on, in GFLOP/s; 0 if it cannot.
  [[nodiscard]] virtual double measure_peak() const { return 0; }

  /// Trains every job of the fleet. After a stop request it returns within moments, and jobs still
  /// running get no result. An exception from the fleet ends the others likewise, and is rethrown.
  virtual void fit(Fleet& fleet, std::stop_token stop = {}) const = 0;

  /// May be called from a fleet's own functions, and then computes on that thread alone.
  [[nodiscard]] virtual std::unique_ptr<Predictor> predictor(
      const Shape& shape, std::span<const float> parameters) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Trainer> trainer(
      const Shape& shape, std::span<const float> parameters,
      const TrainingSettings& settings) const = 0;
  /// The baselines have none, and throw `InvalidInput`.
  [[nodiscard]] virtual const Operations& operations() const = 0;
};

/// None of these changes a result.
struct BackendOptions {
  int threads = 0;  ///< 0 takes `default_threads()`.
  bool skip_dead_units = true;
  bool defer_dormant_weights = true;  ///< Has an effect only with skipping.
  std::vector<int> devices = {};      ///< CUDA devices; empty takes the first usable one.
};

struct BackendStatus {
  std::string name;
  bool built = false;
  bool usable = false;
  bool baseline = false;  ///< A yardstick on another library's products, with other bits.
  std::string detail;     ///< What it would run on, or why it cannot run.
};

/// Every backend that mlpfleet knows, built or not.
MLPFLEET_API std::vector<BackendStatus> list_backends();

/// "auto" takes the fastest of our own backends that runs here, and "cpu" the fastest that is no
/// GPU. A name that is unknown, or that cannot run here, throws `InvalidInput` with the reason.
MLPFLEET_API std::unique_ptr<Backend> make_backend(std::string_view name = "auto",
                                                   const BackendOptions& options = {});

/// The cores that this process may use, given its affinity, its container's CPU quota and
/// OMP_NUM_THREADS.
MLPFLEET_API int default_threads();

}  // namespace mlpfleet

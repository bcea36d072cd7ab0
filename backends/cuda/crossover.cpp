#include "backends/cuda/crossover.hpp"

#include <atomic>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "backends/jobs.hpp"
#include "support/parallel.hpp"

namespace mlpfleet::backends::gpu {
namespace {

// The card's figures are estimates from a simulation. Speeds are in FLOP/s, and times in seconds.
constexpr double kCoreSpeed = 40e9;
constexpr double kCoreWaitForAStep = 1e-6;
constexpr double kMultiprocessorSpeed = 150e9;
constexpr double kWaitForAStep = 6e-6;
constexpr double kWaitForALayer = 1e-6;
/// A larger fleet always goes to the card.
constexpr std::size_t kMostJobsPerThread = 2;

/// If each thread has to train so many such jobs, one after another.
bool trains_faster_on_cpu(const Job& job, double turns) {
  const double flops = dense_step_flops(job.shape, largest_batch(job));
  return turns * (kCoreWaitForAStep + flops / kCoreSpeed) <
         kWaitForAStep + kWaitForALayer * job.shape.layers() + flops / kMultiprocessorSpeed;
}

/// Serves the jobs that were taken from a fleet, and then the rest.
class RejoinedFleet final : public Fleet {
 public:
  RejoinedFleet(std::vector<Job> taken, Fleet& rest) : taken_(std::move(taken)), rest_(rest) {}

  [[nodiscard]] std::size_t size() const override { return rest_.size(); }
  std::optional<Job> next() override {
    const std::size_t turn = served_++;
    return turn < taken_.size() ? std::move(taken_[turn]) : rest_.next();
  }
  void progress(const Job& job, int epochs) override { rest_.progress(job, epochs); }
  void losses(const Job& job, std::span<const EpochLoss> history) override {
    rest_.losses(job, history);
  }
  void finish(const Job& job, FitResult result) override { rest_.finish(job, std::move(result)); }

 private:
  std::vector<Job> taken_;
  std::atomic<std::size_t> served_ = 0;
  Fleet& rest_;
};

}  // namespace

bool predicts_faster_on_cpu(const Shape& shape) {
  // A core takes a microsecond for each sample of such a network, and a card dozens for each call.
  constexpr std::size_t kMostParameters = 20'000;
  return shape.parameter_count() <= kMostParameters;
}

void fit_where_faster(const Setup& setup, const Backend& cpu, Fleet& fleet,
                      const std::stop_token& stop) {
  const std::size_t threads = setup.options.threads;
  const double turns = std::ceil(static_cast<double>(fleet.size()) / static_cast<double>(threads));
  bool on_cpu = fleet.size() <= kMostJobsPerThread * threads;
  std::vector<Job> taken;
  support::run_workers(1, stop, [&](const std::stop_token& ending) {
    while (on_cpu && !ending.stop_requested()) {
      std::optional<Job> job = fleet.next();
      if (!job) return;
      check(*job);
      on_cpu = trains_faster_on_cpu(*job, turns);
      taken.push_back(std::move(*job));
    }
  });
  RejoinedFleet whole(std::move(taken), fleet);
  on_cpu ? cpu.fit(whole, stop) : fit_on_cards(setup, whole, stop);
}

}  // namespace mlpfleet::backends::gpu

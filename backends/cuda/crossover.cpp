#include "backends/cuda/crossover.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <utility>

#include "backends/jobs.hpp"

namespace mlpfleet::backends::gpu {
namespace {

// The card's figures are estimates from a simulation. Speeds are in FLOP/s, and times in seconds.
constexpr double kCoreSpeed = 40e9;
constexpr double kMultiprocessorSpeed = 150e9;
constexpr double kWaitForAStep = 6e-6;
constexpr double kWaitForALayer = 1e-6;

bool trains_faster_on_cpu(const Setup& setup, const Job& job, double jobs) {
  double multiprocessors = 0;
  for (const auto& card : setup.cards) multiprocessors += card->properties().multiProcessorCount;
  const double flops = dense_step_flops(job.shape, largest_batch(job));
  const double on_cpu = std::ceil(jobs / setup.options.threads) * flops / kCoreSpeed;
  const double alone =
      kWaitForAStep + kWaitForALayer * job.shape.layers() + flops / kMultiprocessorSpeed;
  return on_cpu < std::ceil(jobs / multiprocessors) * alone;
}

/// Serves a job that was taken from a fleet, and then the rest.
class RejoinedFleet final : public Fleet {
 public:
  RejoinedFleet(Job first, Fleet& rest) : first_(std::move(first)), rest_(rest) {}

  [[nodiscard]] std::size_t size() const override { return rest_.size(); }
  std::optional<Job> next() override {
    if (first_is_served_.exchange(true)) return rest_.next();
    return std::move(first_);
  }
  void progress(const Job& job, int epochs) override { rest_.progress(job, epochs); }
  void losses(const Job& job, std::span<const EpochLoss> history) override {
    rest_.losses(job, history);
  }
  void finish(const Job& job, FitResult result) override { rest_.finish(job, std::move(result)); }

 private:
  Job first_;
  std::atomic<bool> first_is_served_ = false;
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
  std::optional<Job> first = stop.stop_requested() ? std::nullopt : fleet.next();
  if (!first) return;
  check(*first);
  const bool on_cpu = trains_faster_on_cpu(setup, *first, static_cast<double>(fleet.size()));
  RejoinedFleet whole(std::move(*first), fleet);
  on_cpu ? cpu.fit(whole, stop) : fit_on_cards(setup, whole, stop);
}

}  // namespace mlpfleet::backends::gpu

#pragma once

// The host's side of the fleet kernel.

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "backends/cuda/card.hpp"
#include "backends/cuda/tuning.hpp"
#include "kernels/cuda/fleet_job.hpp"
#include "mlpfleet/backend.hpp"

namespace mlpfleet::backends::gpu {

/// What each of the fleet kernel's blocks gets, if `blocks` of them share a multiprocessor.
int shared_bytes_per_block(const Card& card, const Tuning& tuning, int blocks);

/// Whether a job should go to the fleet kernel rather than the wide path, as one of `jobs`.
bool suits_fleet_kernel(const Job& job, std::size_t jobs, const Card& card, const Tuning& tuning);

/// A job in a card's memory. Any thread may make it and read its result while the kernel runs.
class ResidentJob {
 public:
  ResidentJob(const Card& card, Job job, const BackendOptions& options);
  static std::size_t bytes_for(const Job& job);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] std::size_t bytes() const { return arena_.bytes(); }
  /// Once it has finished.
  [[nodiscard]] FitResult result() const;

 private:
  friend class FleetQueue;

  const Card& card_;
  Job job_;
  DeviceArena arena_;
  kernels::gpu::FleetJob description_;
  kernels::gpu::FleetJob* on_device_;
  int ample_shared_bytes_;
  int epochs_ = 0;
  int epochs_reported_ = 0;
};

/// The jobs that one card's fleet kernel works through, in the order in which they came.
class FleetQueue {
 public:
  using Jobs = std::vector<std::shared_ptr<ResidentJob>>;

  FleetQueue(const Card& card, const Tuning& tuning, int capacity);
  /// The most blocks that run at once.
  static int blocks_on(const Card& card);

  [[nodiscard]] bool empty() const { return jobs_.empty(); }
  [[nodiscard]] int size() const { return static_cast<int>(jobs_.size()); }
  void add(const Jobs& jobs) { jobs_.insert(jobs_.end(), jobs.begin(), jobs.end()); }

  /// Runs one launch, reports earlier progress meanwhile, and returns the jobs that it finished.
  /// A launch that leaves blocks idle is kept short while `more_will_come`.
  Jobs advance(bool more_will_come, const std::function<void(const Job&, int epochs)>& report);

 private:
  [[nodiscard]] int blocks_per_multiprocessor() const;

  const Card& card_;
  Tuning tuning_;
  Jobs jobs_;
  DeviceArena arena_;
  kernels::gpu::FleetTicket* tickets_;
  int* taken_;
  Stream stream_;  // Last, so that the kernel ends before any memory goes.
};

}  // namespace mlpfleet::backends::gpu

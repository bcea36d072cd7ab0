#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "bench/throughput/measurement.hpp"
#include "bench/throughput/workloads.hpp"
#include "mlpfleet/backend.hpp"

namespace mlpfleet::bench {

struct BenchmarkPlan {
  std::vector<Workload> workloads;
  std::string backend;     ///< Empty for every one that runs here.
  BackendOptions options;  ///< Dense steps turn skipping off whatever these say.
  int networks = 0;        ///< Trained at once; 0 takes enough to fill the hardware.
  double effort = 1;       ///< Scales the time that each measurement may take.
};

/// Checks each backend's results on each workload, then times it. Rows come grouped by workload.
/// A wrong result throws `std::runtime_error`; a stop request gives no rows.
std::vector<Measurement> run_benchmark(const BenchmarkPlan& plan, const std::stop_token& stop,
                                       const std::function<void(double fraction)>& progress);

/// Throws unless a short training gives the portable backend's bits, or on a baseline its losses.
void check_results(const Backend& backend, bool baseline, const Workload& workload);

}  // namespace mlpfleet::bench

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "mlpfleet/backend.hpp"

namespace mlpfleet::bench {

struct Workload {
  std::vector<int> layers;
  int batch = 128;
  std::size_t samples = 0;  ///< Of a whole training; 0 to time dense steps only.
};

/// The six shapes of the thesis, with whole trainings at three of its sizes.
std::vector<Workload> thesis_workloads();

/// "1,18x11,2" for eleven hidden layers of 18.
std::string describe_layers(const std::vector<int>& layers);

/// A classifier with the thesis's settings, on data with smooth class probabilities.
Job synthetic_job(const Workload& workload, std::size_t samples, std::size_t validation_samples);

}  // namespace mlpfleet::bench

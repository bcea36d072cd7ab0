#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mlpfleet::bench {

/// One row of `mlpfleet bench`: a fleet of equal networks on one backend.
struct Measurement {
  std::string workload;  ///< "dense step" or "training"
  std::vector<int> layers;
  int batch = 0;
  std::string backend;
  std::string hardware;
  int threads = 0;
  int networks = 0;
  bool skipping = false;
  double epochs = 0;  ///< The mean over the networks.
  /// Wall time over the steps of all networks; the median where the timing was repeated.
  double us_per_step = 0;
  std::optional<double> spread;  ///< (slowest - fastest) / median
  /// Work that was skipped is not counted as done, so a row with skipping has neither of these.
  std::optional<double> gflops;
  std::optional<double> share_of_peak;
  std::optional<double> ratio_to_baseline;
};

std::string to_json(const std::vector<Measurement>& rows);
/// Throws `InvalidInput` unless the file is as `to_json` writes it.
std::vector<Measurement> read_measurements(const std::filesystem::path& path);

}  // namespace mlpfleet::bench

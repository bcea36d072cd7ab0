#include "backends/cuda/tuning.hpp"

#include <charconv>

#include "support/process.hpp"
#include "support/require.hpp"

namespace mlpfleet::backends::gpu {

Tuning Tuning::from_environment() {
  Tuning tuning;
  if (const auto path = support::environment_variable("MLPFLEET_CUDA_PATH"); !path.empty()) {
    require(path == "fleet" || path == "wide", "MLPFLEET_CUDA_PATH must be fleet or wide");
    tuning.path = path == "fleet" ? Path::fleet : Path::wide;
  }
  if (const auto kib = support::environment_variable("MLPFLEET_CUDA_SHARED_KIB"); !kib.empty()) {
    const char* const end = kib.data() + kib.size();
    require(std::from_chars(kib.data(), end, tuning.shared_kib).ptr == end,
            "MLPFLEET_CUDA_SHARED_KIB must be a whole number");
    require_between("MLPFLEET_CUDA_SHARED_KIB", tuning.shared_kib, 8, 1024);
  }
  return tuning;
}

}  // namespace mlpfleet::backends::gpu

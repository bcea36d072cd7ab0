#pragma once

// Between a `Job` and the training loop, for every backend.

#include <algorithm>
#include <vector>

#include "kernels/training_loop.hpp"
#include "mlpfleet/backend.hpp"

namespace mlpfleet::backends {

inline int largest_batch(const Job& job) {
  return static_cast<int>(std::min<std::size_t>(job.settings.batch_size, job.training.size));
}

inline kernels::TrainingPlan plan_of(const Job& job) {
  return {job.settings, static_cast<std::uint32_t>(job.training.size), job.validation.size > 0,
          job.seed};
}

/// Values that are not finite depend on the hardware and on which terms were skipped, so this gives
/// them one form.
FitResult result_of(const kernels::Progress& progress, std::vector<float> parameters,
                    std::vector<EpochLoss> history);

}  // namespace mlpfleet::backends

#include "backends/jobs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace mlpfleet {

double estimated_cost(const Shape& shape, std::size_t samples, const TrainingSettings& settings) {
  // Early stopping tends to end a training after a few times its patience.
  const int epochs = settings.patience > 0 ? std::min(settings.max_epochs, 4 * settings.patience)
                                           : settings.max_epochs;
  return dense_step_flops(shape, 1) * static_cast<double>(samples) * epochs;
}

FitResult backends::result_of(const kernels::Progress& progress, std::vector<float> parameters,
                              std::vector<EpochLoss> history) {
  FitResult result{std::move(parameters), std::move(history),     progress.stop_reason,
                   progress.kept_epoch,   progress.training_loss, progress.validation_loss};
  if (result.stop_reason == StopReason::diverged) {
    result.history.back() = {kUnbounded, kUnbounded, kUnbounded};
  }
  if (result.kept_epoch == 0) {
    std::ranges::fill(result.parameters, std::numeric_limits<float>::quiet_NaN());
  }
  for (float* const loss : {&result.training_loss, &result.validation_loss}) {
    if (result.kept_epoch == 0 || !std::isfinite(*loss)) *loss = kUnbounded;
  }
  return result;
}

}  // namespace mlpfleet

#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// Trains a task on plain numbers as an ensemble, and completes `result`. `progress` gets the
/// members' mean number of epochs.
void train_ensemble(const Backend& backend, const TrainTask& task,
                    std::span<const double> least_scales, TrainResult& result,
                    const std::stop_token& stop, const std::function<void(int)>& progress);

}  // namespace mlpfleet::nn

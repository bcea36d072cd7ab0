#pragma once

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// Sets the deviation of each input that varies by rounding alone to 0, as for a constant.
/// Standardising would blow its noise up, and with it the prediction for any other value.
void ignore_rounding_noise(const Samples& samples, Scaling& of_inputs);

}  // namespace mlpfleet::nn

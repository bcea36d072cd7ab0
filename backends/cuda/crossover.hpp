#pragma once

// What `auto` leaves to the CPU although it has a card.

#include <stop_token>

#include "backends/cuda/setup.hpp"
#include "mlpfleet/backend.hpp"

namespace mlpfleet::backends::gpu {

/// Whether a network is too small to repay the copies to and from a card.
bool predicts_faster_on_cpu(const Shape& shape);

/// Trains on `cpu` if the jobs are few and an estimate favours it for each, or else on the cards.
void fit_where_faster(const Setup& setup, const Backend& cpu, Fleet& fleet,
                      const std::stop_token& stop);

}  // namespace mlpfleet::backends::gpu

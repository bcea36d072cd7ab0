#pragma once

#include <vector>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// A scale from the quartiles takes responses far from them for outliers. Yet they may be a regime
/// of their own, such as a machine's rare working hours, and too far out for the network to reach.
/// The trained network tells the two apart: it heads for such rows only if the inputs predict them.
///
/// Returns the least scale for each response with which to train again, or nothing if all is well.
std::vector<double> scales_within_reach(const Backend& backend, const TrainTask& task,
                                        const Model& trained);

}  // namespace mlpfleet::nn

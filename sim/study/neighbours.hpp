#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace mlpfleet::sim {

struct NeighboursFit {
  int k = 0;
  std::vector<float> predictions;
};

/// The mean response of the k nearest training points, or the logarithms of their classes' shares.
/// One more point, divided among the classes, keeps each share above 0. k has the lowest squared
/// validation error up to a limit, which grows while the best k is in its upper half. The last
/// limit is 2 n^(2/3); that power is the best k's for a Lipschitz function of one variable. Returns
/// nothing after a stop request.
std::optional<NeighboursFit> fit_neighbours(const Dataset& training, const Dataset& validation,
                                            std::size_t outputs, std::span<const float> test_inputs,
                                            const std::stop_token& stop = {});

/// In the units of `estimated_cost`.
double neighbours_cost(int dimension, int n, int queries);

}  // namespace mlpfleet::sim

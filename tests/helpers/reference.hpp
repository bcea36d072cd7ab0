#pragma once

// The method in float64 and plain loops. It shares no code with the kernels.

#include <span>
#include <vector>

#include "mlpfleet/backend.hpp"

namespace mlpfleet::testing {

using Doubles = std::vector<double>;

inline Doubles widen(std::span<const float> values) { return {values.begin(), values.end()}; }

/// Log-probabilities, or bounded responses, as [sample][output].
Doubles reference_outputs(const Shape& shape, const Doubles& parameters, const DataView& data);

/// The mean loss, without a penalty. Its gradient goes to `gradient`, if given.
double reference_loss(const Shape& shape, const Doubles& parameters, const DataView& data,
                      Doubles* gradient = nullptr);

struct ReferenceFit {
  Doubles parameters;
  Doubles training_losses;
  Doubles validation_losses;
  Doubles penalties;
};

/// All of `max_epochs`, in the data's own order.
ReferenceFit reference_fit(const Job& job);

}  // namespace mlpfleet::testing

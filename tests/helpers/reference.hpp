#pragma once

// The method in float64 and plain loops. It shares no code with the kernels.

#include <functional>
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

double reference_penalty(const Shape& shape, const Doubles& parameters,
                         const TrainingSettings& settings);

struct ReferencePass {
  Doubles outputs;  ///< The last layer's own values.
  Doubles input_gradient;
  Doubles parameter_gradient;
};

/// Forward, and back from the caller's gradient.
ReferencePass reference_pass(const Shape& shape, const Doubles& parameters, const DataView& data,
                             std::span<const float> output_gradient);

Doubles central_differences(Doubles at, double step,
                            const std::function<double(const Doubles&)>& objective);

struct ReferenceFit {
  Doubles parameters;
  Doubles training_losses;
  Doubles validation_losses;
  Doubles penalties;
};

/// All of `max_epochs`, in the data's own order.
ReferenceFit reference_fit(const Job& job);

}  // namespace mlpfleet::testing

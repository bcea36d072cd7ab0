#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <variant>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/export.h"
#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"

namespace mlpfleet {

/// A model laid out for one backend, which must outlive it. Use it from one thread at a time.
class MLPFLEET_API ModelPredictor {
 public:
  using Outputs = std::variant<std::span<float>, std::span<double>>;

  ModelPredictor(const Backend& backend, const Model& model);

  /// `inputs` is [samples][inputs] and `outputs` is [samples][outputs], both in the data's own
  /// units. An input that is not finite, or so large that an output is not, throws `InvalidInput`.
  /// Probabilities sum to 1 in the precision of `outputs`.
  /// A stop request leaves the remaining outputs as they are.
  void predict(Values inputs, Outputs outputs, Output kind = Output::values,
               const std::stop_token& stop = {});

 private:
  Shape shape_;
  Scaling input_scaling_;
  Scaling output_scaling_;
  std::unique_ptr<Predictor> network_;
  std::vector<float> scaled_inputs_;
  std::vector<float> scaled_outputs_;
};

/// The same in one call.
MLPFLEET_API std::vector<double> predict(const Backend& backend, const Model& model, Values inputs,
                                         Output kind = Output::values,
                                         const std::stop_token& stop = {});

}  // namespace mlpfleet

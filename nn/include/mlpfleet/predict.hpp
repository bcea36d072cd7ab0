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
  ModelPredictor(ModelPredictor&&) = default;
  ModelPredictor& operator=(ModelPredictor&&) = default;

  /// `inputs` is [samples][inputs] and `outputs` is [samples][outputs], both in the data's own
  /// units. An input that is not finite, or so large that an output is not, throws `InvalidInput`.
  /// Probabilities sum to 1 in the precision of `outputs`.
  /// A stop request leaves the remaining outputs as they are.
  void predict(Values inputs, Outputs outputs, Output kind = Output::values,
               const std::stop_token& stop = {});

  /// The same for described columns, which may hold text and gaps. If both they and the model's are
  /// named, they are found by name, and others are ignored.
  void predict(Values inputs, Columns columns, Outputs outputs, Output kind = Output::values,
               const std::stop_token& stop = {});

  /// For each of the model's columns, how many values so far had no input of their own: rare and
  /// unknown categories, and missing numbers where the training had none.
  [[nodiscard]] std::span<const std::size_t> unfamiliar_values() const { return unfamiliar_; }

 private:
  /// From `scaled_inputs_` to `scaled_outputs_`.
  void run_members(std::size_t rows, Output kind);

  Model model_;  ///< Without its parameters.
  std::vector<std::unique_ptr<Predictor>> members_;
  std::vector<std::size_t> unfamiliar_;
  std::vector<float> scaled_inputs_;
  std::vector<float> features_;
  std::vector<float> scaled_outputs_;
  std::vector<float> member_outputs_;
};

/// The same in one call.
MLPFLEET_API std::vector<double> predict(const Backend& backend, const Model& model, Values inputs,
                                         Output kind = Output::values,
                                         const std::stop_token& stop = {});
MLPFLEET_API std::vector<double> predict(const Backend& backend, const Model& model, Values inputs,
                                         Columns columns, Output kind = Output::values,
                                         const std::stop_token& stop = {});

}  // namespace mlpfleet

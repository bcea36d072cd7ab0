#pragma once

// What `predict` and `evaluate` share: a model applied to a table, a block of rows at a time.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "mlpfleet/predict.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/table_choice.hpp"

namespace mlpfleet::tool {

class ModelRun {
 public:
  /// Takes a block's row, and its outputs.
  using Visit = std::function<void(std::size_t row, std::span<const double>)>;

  /// MODEL and DATA, then a command's own options, and then those for the table and the backend.
  std::vector<Option> around(const std::vector<Option>& own);
  const Model& load();
  /// The model's own, or 0, 1, ... or y1, y2, ...
  [[nodiscard]] std::vector<std::string> output_names() const;

  /// At the end, it says which columns held values that the model does not know.
  void for_each_block(const std::stop_token& stop, const std::function<void(nn::Table&)>& work);
  void predict(const nn::Table& block, const std::stop_token& stop, const Visit& visit);

  TableChoice table;

 private:
  void report_unfamiliar_values() const;

  std::string model_path_;
  std::string data_path_;
  std::string task_ = "auto";
  BackendChoice backend_choice_;
  std::unique_ptr<Backend> backend_;
  Model model_;
  std::optional<ModelPredictor> predictor_;
};

}  // namespace mlpfleet::tool

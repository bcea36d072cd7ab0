#pragma once

// A table's columns as a model's inputs and targets.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/model.hpp"
#include "nn/table/table.hpp"

namespace mlpfleet::nn {

using Columns = std::span<const std::size_t>;

/// [rows][columns], with true as 1 and false as 0. Refuses a cell that is no number, or one too
/// large for fp32.
std::vector<double> read_numbers(const Table& table, Columns columns);

/// The model's inputs by name, or for a model without names, all columns in order.
std::vector<double> read_inputs(const Table& table, const Model& model);

struct TableTargets {
  TaskKind task = TaskKind::classification;
  std::vector<std::string> names;  ///< Of the classes, or of the responses.
  LabelType label_type = LabelType::text;
  std::map<std::string, std::int32_t, std::less<>> class_numbers;  ///< By a plain spelling.
  std::vector<std::int32_t> labels;                                ///< For one column of classes.
  std::vector<double> values;  ///< Otherwise: probabilities, or responses.
};

/// Without a `task`, the values tell a classification from a regression. Where they leave it in
/// doubt, this throws `InvalidInput`.
TableTargets read_targets(const Table& table, Columns columns, std::optional<TaskKind> task);

/// The same targets as `known`, in another table. A class that `known` lacks is refused.
TableTargets read_targets_like(const TableTargets& known, const Table& table, Columns columns);

/// Refuses a negative weight.
std::vector<double> read_weights(const Table& table, std::size_t column);

}  // namespace mlpfleet::nn

#pragma once

// A table's columns as a model's targets and weights.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/model.hpp"
#include "nn/table/table.hpp"

namespace mlpfleet::nn {

using Places = std::span<const std::size_t>;

/// With true as 1 and false as 0. Refuses a cell that is no number, or one too large for fp32.
double read_number(const Table& table, std::size_t row, std::size_t column);
/// [rows][columns]
std::vector<double> read_numbers(const Table& table, Places columns);

/// Those that miss any of them.
std::vector<std::size_t> rows_without_targets(const Table& table, Places columns);

struct TableTargets {
  TaskKind task = TaskKind::classification;
  std::vector<std::string> names;  ///< Of the classes, or of the responses.
  LabelType label_type = LabelType::text;
  std::vector<std::int32_t> labels;  ///< For one column of classes.
  std::vector<double> values;        ///< Otherwise: probabilities, or responses.
};

/// Without a `task`, the values tell a classification from a regression. Where they leave it in
/// doubt, this throws `InvalidInput`.
TableTargets read_targets(const Table& table, Places columns, std::optional<TaskKind> task);

/// The same targets as `known`, in another table. A class that `known` lacks is refused.
TableTargets read_targets_like(const TableTargets& known, const Table& table, Places columns);

/// Refuses a negative weight.
std::vector<double> read_weights(const Table& table, std::size_t column);

}  // namespace mlpfleet::nn

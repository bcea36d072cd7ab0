#pragma once

// A table's columns as a model's inputs.

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"
#include "nn/table/table.hpp"

namespace mlpfleet::nn {

struct TableInputs {
  std::vector<Column> columns;
  /// [rows][columns]. Floats where they hold every value exactly, as small whole numbers would
  /// otherwise take four times the room of their text.
  std::variant<std::vector<float>, std::vector<double>> matrix = {};

  [[nodiscard]] Values values() const { return rows(0, SIZE_MAX); }
  /// At most `count` of them.
  [[nodiscard]] Values rows(std::size_t first, std::size_t count) const;
};

/// Reads the table's columns at `places`, which `columns` describe but for their texts. A word in a
/// column of numbers is refused.
TableInputs read_inputs(const Table& table, std::span<const std::size_t> places,
                        std::vector<Column> columns);

/// The model's columns by name, or for a model without names, all columns in order.
TableInputs read_inputs(const Table& table, const Model& model);

}  // namespace mlpfleet::nn

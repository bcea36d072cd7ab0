#pragma once

// From the tables that `train` is given to samples. It says what it leaves out, and what it read.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/train.hpp"
#include "nn/table/inputs.hpp"
#include "nn/table/targets.hpp"
#include "tool/commands/table_choice.hpp"

namespace mlpfleet::tool {

struct TrainingData {
  std::vector<std::string> target_names;  ///< Of the columns.
  nn::TableInputs inputs = {};
  nn::TableTargets targets = {};
  std::vector<double> weights = {};
  int numbered_columns = 0;  ///< As in `Model`.

  [[nodiscard]] Samples samples(Loss loss) const;
};

/// The options that say which rows and columns to take.
struct DataChoice {
  TableChoice table;
  std::vector<std::string> targets;
  std::vector<std::string> inputs;
  std::vector<std::string> ignored;
  std::vector<std::string> categorical;
  std::string weights;
  bool keep_row_numbers = false;
  bool keep_totals = false;

  [[nodiscard]] TrainingData read(const std::string& path, std::optional<TaskKind> task) const;
  /// Finds the training data's columns by name. Without that of the weights, rows count equally.
  [[nodiscard]] TrainingData read_validation(const std::string& path,
                                             const TrainingData& training) const;

 private:
  [[nodiscard]] nn::Table read_table(const std::string& path) const;
  /// The columns that no other option takes, unless --inputs names some.
  [[nodiscard]] std::vector<std::size_t> input_columns(const nn::Table& file) const;
};

void print_column_notes(std::span<const ColumnNote> notes);

}  // namespace mlpfleet::tool

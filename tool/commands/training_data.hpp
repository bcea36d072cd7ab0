#pragma once

// From the tables that `train` is given to samples. It says what it leaves out, and what it read.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "mlpfleet/train.hpp"
#include "nn/table/samples.hpp"
#include "tool/commands/table_choice.hpp"

namespace mlpfleet::tool {

/// A message lists at most this many names or lines.
inline constexpr std::size_t kMostListed = 12;

struct TrainingData {
  std::vector<std::string> input_names;
  std::vector<std::string> target_names;  ///< Of the columns.
  std::vector<double> inputs;
  nn::TableTargets targets;
  std::vector<double> weights;

  [[nodiscard]] Samples samples(Loss loss) const;
};

/// The options that say which rows and columns to take.
struct DataChoice {
  TableChoice table;
  std::vector<std::string> targets;
  std::vector<std::string> inputs;
  std::vector<std::string> ignored;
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

}  // namespace mlpfleet::tool

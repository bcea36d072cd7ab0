#pragma once

// The C structs as their C++ twins. Each conversion checks what C cannot: pointers, sizes, choices.

#include "mlpfleet/mlpfleet.h"
#include "mlpfleet/mlpfleet.hpp"

namespace mlpfleet::c_api {

std::vector<int> widths_from(const int* widths, int count);
Shape shape_from(const mlpf_network& network);
Network network_from(const mlpf_network* network);
TrainingSettings settings_from(const mlpf_settings& settings);
DataView data_from(const mlpf_data& data, const Shape& shape);
Initialisation initialisation_from(int value);
/// Null gives none.
std::vector<Column> columns_from(const mlpf_column* columns, int count);
/// The task borrows `columns`.
TrainTask task_from(const mlpf_task& task, Columns columns);

/// A network's inputs, and the place for its outputs.
struct Rows {
  std::span<const float> inputs;
  std::span<float> outputs;
};
Rows rows_from(int inputs_wanted, int outputs_wanted, std::size_t rows, const float* inputs,
               int input_columns, float* outputs, int output_columns);

mlpf_settings to_c(const TrainingSettings& settings);
mlpf_summary to_c(const FitResult& result);

}  // namespace mlpfleet::c_api

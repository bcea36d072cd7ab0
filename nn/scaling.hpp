#pragma once

#include <cstddef>
#include <span>

#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"

namespace mlpfleet::nn {

std::size_t value_count(Values values);

/// Throws `InvalidInput` unless `values` is one or more whole rows.
std::size_t row_count(const char* what, Values values, int columns);

/// Throws `InvalidInput` with the place of the first value that fp32 cannot hold.
void check_values(const char* what, Values values, int columns);

/// Each column's mean and standard deviation. A column that is constant has a deviation of exactly
/// 0.
Scaling measure_columns(Values values, int columns);

/// Scales the values from `first` on, which are whole rows, until `scaled` is full.
void scale_rows(Values values, std::size_t first, const Scaling& scaling, std::span<float> scaled);

}  // namespace mlpfleet::nn

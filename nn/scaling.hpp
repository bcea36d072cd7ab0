#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"

namespace mlpfleet::nn {

/// How far from 0 a network's outputs get without trouble.
inline constexpr double kEasyReach = 3;

std::size_t value_count(Values values);

double value_at(Values values, std::size_t index);

/// Throws `InvalidInput` unless `values` is one or more whole rows.
std::size_t row_count(const char* what, Values values, int columns);

/// Throws `InvalidInput` with the place of the first value that fp32 cannot hold.
void check_values(const char* what, Values values, int columns);

/// Each column's mean and standard deviation, with a weight for each row or none. A column that is
/// constant has a deviation of exactly 0.
Scaling measure_columns(Values values, int columns, std::span<const double> weights = {});

/// Gives each column of both zeros and ones, and nothing else, a mean of 0 and a scale of 1.
/// Standardising would make a rare 1 huge.
void leave_indicators_unscaled(Values values, Scaling& measured);

/// One column's distribution, with a weight for each row or none.
class SortedColumn {
 public:
  SortedColumn(Values values, int columns, int column, std::span<const double> weights);
  /// The lowest value with at least this share of the weight at or below it.
  [[nodiscard]] double quantile(double level) const;

 private:
  std::vector<std::pair<double, double>> rows_;  ///< A value, and the weight up to and with it.
};

/// Like `measure_columns`, but outliers do not move it: the median, and the distance between the
/// quartiles over 1.349. Where that is 0, the median of the other values' distances stands in. A
/// scale is wider where the quantile at one of `levels` would lie far out.
Scaling measure_robustly(Values values, int columns, std::span<const double> weights,
                         std::span<const float> levels);

/// Scales the values from `first` on, which are whole rows, until `scaled` is full.
void scale_rows(Values values, std::size_t first, const Scaling& scaling, std::span<float> scaled);

}  // namespace mlpfleet::nn

#pragma once

#include <cstddef>
#include <vector>

#include "sim/statistics/rates.hpp"

namespace mlpfleet::sim {

/// What is NaN here needs two values, or finite ones.
struct Description {
  std::size_t count = 0;
  double mean = kNotANumber;
  double standard_error = kNotANumber;
  double low = kNotANumber;  ///< Student's 95% interval for the mean.
  double high = kNotANumber;
  double q1 = kNotANumber;  ///< These three interpolate linearly, as NumPy and R do by default.
  double median = kNotANumber;
  double q3 = kNotANumber;
};

/// A NaN among the values leaves all figures NaN.
Description describe_sample(std::vector<double> values);

}  // namespace mlpfleet::sim

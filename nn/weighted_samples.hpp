#pragma once

#include <cstdint>
#include <vector>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// The factor on each class's rows; empty if the options ask for none.
std::vector<double> class_factors(const Samples& samples, const TrainOptions& options);

/// Whether some row's weight, times its class's factor, is above 0.
bool has_weight(const Samples& samples, const std::vector<double>& class_factors);

/// The rows whose weight, times their class's factor, is above 0. They are copied only if some are
/// left out.
class WeightedSamples {
 public:
  WeightedSamples(const Samples& given, const std::vector<double>& class_factors);
  WeightedSamples(const WeightedSamples&) = delete;
  WeightedSamples& operator=(const WeightedSamples&) = delete;

  Samples samples;
  std::vector<double> weights;  ///< The largest is 1. Empty if they are all equal.
  double unit = 1;              ///< The weight, as it was given, that 1 stands for.

  [[nodiscard]] std::size_t rows() const;

 private:
  void drop_weightless_rows();

  std::vector<double> inputs_;
  std::vector<std::int32_t> labels_;
  std::vector<double> targets_;
};

}  // namespace mlpfleet::nn

#include "nn/weighted_samples.hpp"

#include <algorithm>

#include "nn/scaling.hpp"

namespace mlpfleet::nn {
namespace {

double weight_of(const Samples& samples, std::size_t row,
                 const std::vector<double>& class_factors = {}) {
  return (value_count(samples.weights) == 0 ? 1 : value_at(samples.weights, row)) *
         (class_factors.empty() ? 1 : class_factors[samples.labels[row]]);
}

void append_row(Values values, std::size_t row, std::size_t columns, std::vector<double>& to) {
  for (std::size_t at = row * columns; at < (row + 1) * columns; ++at)
    to.push_back(value_at(values, at));
}

}  // namespace

std::vector<double> class_factors(const Samples& samples, const TrainOptions& options) {
  if (!options.balance_classes) return options.class_weights;
  std::vector<double> factors(samples.outputs);
  for (std::size_t row = 0; row < samples.labels.size(); ++row) {
    factors[samples.labels[row]] += weight_of(samples, row);
  }
  const double largest = std::ranges::max(factors);
  for (double& factor : factors) factor = factor > 0 ? largest / factor : 1;
  return factors;
}

bool has_weight(const Samples& samples, const std::vector<double>& class_factors) {
  for (std::size_t row = 0; row < value_count(samples.inputs) / samples.columns; ++row) {
    if (weight_of(samples, row, class_factors) > 0) return true;
  }
  return false;
}

WeightedSamples::WeightedSamples(const Samples& given, const std::vector<double>& class_factors)
    : samples(given) {
  samples.weights = {};
  if (value_count(given.weights) == 0 && class_factors.empty()) return;
  for (std::size_t row = 0; row < rows(); ++row) {
    weights.push_back(weight_of(given, row, class_factors));
  }
  unit = std::ranges::max(weights);
  for (double& weight : weights) weight /= unit;
  if (std::ranges::min(weights) < FLT_MIN) drop_weightless_rows();
  if (std::ranges::min(weights) == 1) weights.clear();
}

std::size_t WeightedSamples::rows() const { return value_count(samples.inputs) / samples.columns; }

void WeightedSamples::drop_weightless_rows() {
  const auto is_weightless = [](double weight) { return weight < FLT_MIN; };
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (is_weightless(weights[row])) continue;
    append_row(samples.inputs, row, samples.columns, inputs_);
    if (samples.labels.empty()) {
      append_row(samples.targets, row, samples.outputs, targets_);
    } else {
      labels_.push_back(samples.labels[row]);
    }
  }
  std::erase_if(weights, is_weightless);
  samples.inputs = inputs_;
  samples.labels = labels_;
  samples.targets = targets_;
}

}  // namespace mlpfleet::nn

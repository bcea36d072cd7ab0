#include "mlpfleet/evaluation.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "support/require.hpp"

namespace mlpfleet {
namespace {

/// A probability that has underflowed costs much, but not everything.
double surprise(double probability) { return -std::log(std::max(probability, DBL_EPSILON)); }

std::ptrdiff_t most_probable(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace

Evaluation::Evaluation(Shape shape) : shape_(std::move(shape)) {
  check(shape_);
  if (!shape_.is_classifier()) responses_.resize(shape_.targets());
}

void Evaluation::add(std::span<const double> probabilities, int label, double weight) {
  require(shape_.is_classifier(), "a regression takes targets, not labels");
  require_count("outputs", probabilities.size(), shape_.outputs());
  require_between("a label", label, 0, shape_.outputs() - 1);
  weight_ += weight;
  loss_ += weight * surprise(probabilities[label]);
  if (most_probable(probabilities) == label) hits_ += weight;
}

void Evaluation::add(std::span<const double> outputs, std::span<const double> targets,
                     double weight) {
  require_count("outputs", outputs.size(), shape_.outputs());
  require_count("targets", targets.size(), shape_.targets());
  if (weight == 0) return;
  weight_ += weight;
  if (shape_.is_classifier()) {
    for (std::size_t k = 0; k < targets.size(); ++k)
      loss_ += weight * targets[k] * surprise(outputs[k]);
    if (most_probable(outputs) == most_probable(targets)) hits_ += weight;
    return;
  }
  const int levels = shape_.levels();
  for (std::size_t k = 0; k < targets.size(); ++k) {
    Response& response = responses_[k];
    const double deviation = targets[k] - response.mean;
    response.mean += deviation * (weight / weight_);
    response.squared_deviations += weight * deviation * (targets[k] - response.mean);
    for (int level = 0; level < levels; ++level) {
      const double error = targets[k] - outputs[k * levels + level];
      response.squared_errors += weight * error * error;
      loss_ += weight * loss_of(error, level) / shape_.outputs();
    }
  }
}

double Evaluation::loss_of(double error, int level) const {
  if (shape_.loss == Loss::quantile)
    return error * (shape_.quantiles[level] - (error < 0 ? 1.0 : 0.0));
  if (shape_.loss == Loss::squared) return error * error;
  const double within = std::min<double>(std::abs(error), shape_.huber_delta);
  return within * (std::abs(error) - within / 2);
}

std::optional<double> Evaluation::score() const {
  if (shape_.loss == Loss::quantile) return std::nullopt;
  return metrics().front().value;
}

std::vector<Metric> Evaluation::metrics() const {
  require(weight_ > 0, "there is no row to evaluate");
  if (shape_.is_classifier()) return {{"accuracy", hits_ / weight_}, {"log_loss", loss()}};
  if (shape_.loss == Loss::quantile) return {{"pinball_loss", loss()}};
  double r2 = 0;
  double rmse = 0;
  for (const Response& response : responses_) {
    const double if_constant = response.squared_errors == 0 ? 1 : 0;
    r2 += response.squared_deviations > 0
              ? 1 - response.squared_errors / response.squared_deviations
              : if_constant;
    rmse += std::sqrt(response.squared_errors / weight_);
  }
  return {{"r2", r2 / shape_.targets()}, {"rmse", rmse / shape_.targets()}};
}

}  // namespace mlpfleet

#include "sim/statistics/risk.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "mlpfleet/failure.hpp"
#include "sim/formula/elementary.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kInfiniteRisk = std::numeric_limits<double>::infinity();

/// Points are scored a block at a time, with a running total for each place in the block. So the
/// loops vectorise at any width without changing the order of a sum.
constexpr std::size_t kScoredTogether = 64;

void add_divergences(const double* __restrict truth, const double* __restrict log_truth,
                     const float* __restrict predicted, double truncation, double* __restrict kl,
                     double* __restrict truncated, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const double difference = log_truth[i] - predicted[i];
    const double log_ratio = truth[i] > 0 ? difference : 0;
    kl[i] += truth[i] * log_ratio;
    truncated[i] += truth[i] * (log_ratio > truncation ? truncation : log_ratio);
  }
}

void add_errors(const double* __restrict truth, const float* __restrict predicted,
                double* __restrict squares, double* __restrict largest, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const double error = predicted[i] - truth[i];
    const double square = error * error;
    squares[i] += square;
    largest[i] = square > largest[i] ? square : largest[i];
  }
}

void widen_ranges(const float* __restrict predicted, float* __restrict lowest,
                  float* __restrict highest, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    lowest[i] = predicted[i] < lowest[i] ? predicted[i] : lowest[i];
    highest[i] = predicted[i] > highest[i] ? predicted[i] : highest[i];
  }
}

double widest_range(std::span<const float> lowest, std::span<const float> highest,
                    std::size_t outputs) {
  double widest = 0;
  for (std::size_t k = 0; k < outputs; ++k) {
    double low = lowest[k];
    double high = highest[k];
    for (std::size_t i = k; i < lowest.size(); i += outputs) {
      low = std::min<double>(low, lowest[i]);
      high = std::max<double>(high, highest[i]);
    }
    widest = std::max(widest, high - low);
  }
  return widest;
}

}  // namespace

TestSet::TestSet(const Scenario& scenario, std::vector<float> inputs)
    : scenario_(scenario),
      outputs_(scenario.outputs()),
      inputs_(std::move(inputs)),
      truth_(scenario.truth(inputs_)) {
  if (truth_.empty()) throw InvalidInput("a test set needs at least one point");
  if (scenario.description().is_regression()) return;
  log_truth_.resize(truth_.size());
  elementary::log(truth_.data(), log_truth_.data(), truth_.size());
}

Risks TestSet::score(std::span<const float> predictions, double truncation) const {
  if (predictions.size() != truth_.size()) {
    throw InvalidInput("there must be a prediction for each output at each test point");
  }
  const bool classifies = !log_truth_.empty();
  const std::size_t block = kScoredTogether * outputs_;
  std::vector<double> kl(block), truncated(block), squares(block), largest(block);
  std::vector<float> probabilities(block), lowest(block, kUnbounded), highest(block, -kUnbounded);
  for (std::size_t first = 0; first < truth_.size(); first += block) {
    const std::size_t count = std::min(block, truth_.size() - first);
    const float* predicted = &predictions[first];
    if (classifies) {
      add_divergences(&truth_[first], &log_truth_[first], predicted, truncation, kl.data(),
                      truncated.data(), count);
      elementary::exp(predicted, probabilities.data(), count);
      predicted = probabilities.data();
    }
    add_errors(&truth_[first], predicted, squares.data(), largest.data(), count);
    widen_ranges(predicted, lowest.data(), highest.data(), count);
  }

  const auto mean = [this](const std::vector<double>& totals) {
    const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
    return std::isfinite(total) ? total / static_cast<double>(size()) : kInfiniteRisk;
  };
  Risks risks{.mse = mean(squares), .max_error = kInfiniteRisk};
  if (classifies) {
    risks.kl = mean(kl);
    risks.kl_truncated = mean(truncated);
  }
  if (std::isfinite(risks.mse)) {
    risks.max_error = std::sqrt(*std::max_element(largest.begin(), largest.end()));
    risks.collapsed = widest_range(lowest, highest, outputs_) <= kCollapsedRange;
  }
  return risks;
}

Risks TestSet::score(Predictor& predictor, double truncation) const {
  std::vector<float> predictions(truth_.size());
  predictor.predict(inputs_, predictions,
                    log_truth_.empty() ? Output::values : Output::log_probabilities);
  return score(predictions, truncation);
}

TestSet TestSet::for_quantiles(std::span<const float> levels) const {
  TestSet changed = *this;
  changed.outputs_ = levels.size();
  changed.truth_ = scenario_.quantiles(inputs_, levels);
  return changed;
}

Risks TestSet::score_quantiles(Predictor& predictor, std::span<const float> levels) const {
  Risks risks = for_quantiles(levels).score(predictor);
  risks.mse /= static_cast<double>(levels.size());
  return risks;
}

double TestSet::constant_risk(std::span<const float> levels) const {
  if (!levels.empty()) return for_quantiles(levels).constant_risk({});
  const auto points = static_cast<double>(size());
  std::vector<double> means(outputs_);
  for (std::size_t at = 0; at < truth_.size(); ++at) means[at % outputs_] += truth_[at] / points;
  double squares = 0;
  for (std::size_t at = 0; at < truth_.size(); ++at)
    squares += (truth_[at] - means[at % outputs_]) * (truth_[at] - means[at % outputs_]);
  return squares / static_cast<double>(truth_.size());
}

}  // namespace mlpfleet::sim

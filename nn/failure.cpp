#include "mlpfleet/failure.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "nn/verdict.hpp"

namespace mlpfleet {
namespace {

/// The target of `output` in `row`, with a label as probabilities of 0 and 1.
double target_at(const DataView& data, std::size_t outputs, std::size_t row, std::size_t output) {
  if (data.labels == nullptr) return data.targets[row * outputs + output];
  return static_cast<std::size_t>(data.labels[row]) == output ? 1 : 0;
}

/// Calls `visit(row, its outputs)` for as long as that returns true.
void for_each_prediction(const Backend& backend, const Shape& shape,
                         std::span<const float> parameters, const DataView& data, Output kind,
                         const auto& visit) {
  constexpr std::size_t kBlock = 64;
  const std::size_t inputs = shape.inputs();
  const std::size_t outputs = shape.outputs();
  const auto predictor = backend.predictor(shape, parameters);
  std::vector<float> values;
  for (std::size_t first = 0; first < data.size; first += kBlock) {
    const std::size_t rows = std::min(kBlock, data.size - first);
    values.resize(rows * outputs);
    predictor->predict({data.inputs + first * inputs, rows * inputs}, values, kind);
    for (std::size_t row = 0; row < rows; ++row) {
      if (!visit(first + row, std::span(&values[row * outputs], outputs))) return;
    }
  }
}

/// One output's part of a sample's loss. A classifier's `value` is a log-probability.
double loss_term(const Shape& shape, double value, double target) {
  switch (shape.loss) {
    case Loss::cross_entropy:
      return -target * value;
    case Loss::squared:
      return (value - target) * (value - target) / shape.outputs();
  }
  throw InvalidInput("unknown loss");
}

double initial_loss(const Backend& backend, const Job& job, const DataView& data) {
  double sum = 0;
  const auto add = [&](std::size_t row, std::span<const float> values) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      sum += loss_term(job.shape, values[k], target_at(data, values.size(), row, k));
    }
    return true;
  };
  for_each_prediction(backend, job.shape, job.parameters, data,
                      job.shape.is_classifier() ? Output::log_probabilities : Output::values, add);
  return sum / static_cast<double>(data.size);
}

/// Follows the range of each of several outputs.
class Ranges {
 public:
  explicit Ranges(int outputs) : lowest_(outputs, kUnbounded), highest_(outputs, -kUnbounded) {}

  /// Returns whether every output is still within `kCollapsedRange`.
  bool add(const auto& value_of) {
    for (std::size_t k = 0; k < lowest_.size(); ++k) {
      lowest_[k] = std::min<double>(lowest_[k], value_of(k));
      highest_[k] = std::max<double>(highest_[k], value_of(k));
      flat_ &= highest_[k] - lowest_[k] <= kCollapsedRange;
    }
    return flat_;
  }
  [[nodiscard]] bool flat() const { return flat_; }

 private:
  std::vector<double> lowest_;
  std::vector<double> highest_;
  bool flat_ = true;
};

/// Constant outputs are the right answer to constant targets.
bool has_collapsed(const Backend& backend, const Job& job, const FitResult& result) {
  const int outputs = job.shape.outputs();
  Ranges predicted(outputs);
  for_each_prediction(backend, job.shape, result.parameters, job.training, Output::values,
                      [&](std::size_t /*row*/, std::span<const float> values) {
                        return predicted.add([&](std::size_t k) { return values[k]; });
                      });
  if (!predicted.flat()) return false;
  Ranges targets(outputs);
  for (std::size_t row = 0; row < job.training.size && targets.flat(); ++row) {
    targets.add([&](std::size_t k) { return target_at(job.training, outputs, row, k); });
  }
  return !targets.flat();
}

}  // namespace

double constant_prediction_loss(const Shape& shape, const DataView& data) {
  const std::size_t outputs = shape.outputs();
  const auto rows = static_cast<double>(data.size);
  std::vector<double> means(outputs);
  for (std::size_t row = 0; row < data.size; ++row) {
    if (data.labels != nullptr) {
      means[data.labels[row]] += 1;
    } else {
      for (std::size_t k = 0; k < outputs; ++k) means[k] += data.targets[row * outputs + k];
    }
  }
  for (double& mean : means) mean /= rows;

  double loss = 0;
  switch (shape.loss) {
    case Loss::cross_entropy:
      for (const double share : means) loss -= share > 0 ? share * std::log(share) : 0;
      return loss;
    case Loss::squared:
      for (std::size_t at = 0; at < data.size * outputs; ++at) {
        const double error = data.targets[at] - means[at % outputs];
        loss += error * error;
      }
      return loss / (rows * static_cast<double>(outputs));
  }
  throw InvalidInput("unknown loss");
}

bool has_diverged(const FitResult& result, double constant_loss) {
  return result.stop_reason == StopReason::diverged ||
         !std::isfinite(result.training_loss + result.validation_loss) ||
         (constant_loss > 0 && result.validation_loss > 2 * constant_loss);
}

std::string describe_divergence(const FitResult& result) {
  const bool overflowed = !std::isfinite(result.training_loss + result.history.back().training);
  return std::string("diverged: its loss is ") +
         (overflowed ? "not finite" : "over twice that of the best constant prediction") +
         "; lower the learning rate, standardise the data, or train for longer";
}

void nn::judge(const Backend& backend, const Job& job, FitResult& result) {
  const DataView& judged = job.validation.size > 0 ? job.validation : job.training;
  // A few held-out rows may happen to be alike, which would flatter the constant.
  const double constant_loss = std::max(constant_prediction_loss(job.shape, judged),
                                        constant_prediction_loss(job.shape, job.training));
  const bool is_capped = result.stop_reason == StopReason::max_epochs;
  const bool failed = has_diverged(result, constant_loss);
  // Initial weights are often worse than a constant, and a few epochs may not make up for that.
  constexpr double kWorstStart = 100;
  const bool is_young = failed && is_capped &&
                        result.validation_loss < kWorstStart * constant_loss &&
                        result.validation_loss < initial_loss(backend, job, judged);
  if (failed && !is_young) {
    result.stop_reason = StopReason::diverged;
    return;
  }
  result.cut_short = is_capped && (failed || job.settings.patience > 0);
  result.collapsed = has_collapsed(backend, job, result);
}

}  // namespace mlpfleet

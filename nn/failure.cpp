#include "mlpfleet/failure.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/lanes/scalar.hpp"
#include "kernels/loss.hpp"
#include "nn/scaling.hpp"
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

/// A mean over samples, by their weights.
class MeanOver {
 public:
  explicit MeanOver(const DataView& data) : weights_(data.weights) {}
  void add(std::size_t row, double value) {
    const double weight = weights_ == nullptr ? 1 : weights_[row];
    sum_ += weight * value;
    total_weight_ += weight;
  }
  [[nodiscard]] double value() const { return sum_ / total_weight_; }

 private:
  const float* weights_;
  double sum_ = 0;
  double total_weight_ = 0;
};

/// One sample, as the kernels' losses want it.
struct SampleRow {
  const DataView& data;
  std::size_t targets;
  std::size_t row;
  std::span<const float> outputs;
  std::vector<float>& results;

  [[nodiscard]] kernels::Scalar output(int k) const { return outputs[k]; }
  [[nodiscard]] kernels::Scalar result(int k) const { return results[k]; }
  void set_result(int k, kernels::Scalar value) const { results[k] = value.value; }
  [[nodiscard]] kernels::Scalar target(int k) const {
    return static_cast<float>(target_at(data, targets, row, k));
  }
};

/// The mean loss of outputs that are added row by row. A classifier's are log-probabilities.
class MeanLoss {
 public:
  MeanLoss(const Shape& shape, const DataView& data)
      : head_(kernels::head_of(shape, shape.quantiles.data())),
        data_(data),
        mean_(data),
        unused_gradient_(shape.outputs()) {}

  void add(std::size_t row, std::span<const float> outputs) {
    const SampleRow sample{data_, static_cast<std::size_t>(head_.targets()), row, outputs,
                           unused_gradient_};
    mean_.add(row, kernels::loss_and_gradient(head_, sample, kernels::Scalar(0)).value);
  }
  [[nodiscard]] double value() const { return mean_.value(); }

 private:
  kernels::Head head_;
  const DataView& data_;
  MeanOver mean_;
  std::vector<float> unused_gradient_;
};

double initial_loss(const Backend& backend, const Job& job, const DataView& data) {
  MeanLoss loss(job.shape, data);
  for_each_prediction(backend, job.shape, job.parameters, data,
                      job.shape.is_classifier() ? Output::log_probabilities : Output::values,
                      [&](std::size_t row, std::span<const float> values) {
                        loss.add(row, values);
                        return true;
                      });
  return loss.value();
}

/// The weighted mean of each target, with a label as probabilities of 0 and 1.
std::vector<double> mean_targets(const Shape& shape, const DataView& data) {
  const std::size_t targets = shape.targets();
  std::vector<double> means(targets);
  double total_weight = 0;
  for (std::size_t row = 0; row < data.size; ++row) {
    const double weight = data.weights == nullptr ? 1 : data.weights[row];
    total_weight += weight;
    if (data.labels != nullptr) {
      means[data.labels[row]] += weight;
    } else {
      for (std::size_t k = 0; k < targets; ++k)
        means[k] += weight * data.targets[row * targets + k];
    }
  }
  for (double& mean : means) mean /= total_weight;
  return means;
}

/// From the median, each move by the mean clipped residual lowers the Huber loss.
double huber_location(const Shape& shape, const DataView& data, int response, double median) {
  constexpr int kMoves = 16;
  const double delta = shape.huber_delta;
  double location = median;
  for (int move = 0; move < kMoves; ++move) {
    MeanOver residual(data);
    for (std::size_t row = 0; row < data.size; ++row) {
      const double target = target_at(data, shape.targets(), row, response);
      residual.add(row, std::clamp(target - location, -delta, delta));
    }
    location += residual.value();
  }
  return location;
}

/// A regression's outputs that have the lowest loss.
std::vector<float> best_constants(const Shape& shape, const DataView& data) {
  if (shape.loss == Loss::squared) {
    const std::vector<double> means = mean_targets(shape, data);
    return {means.begin(), means.end()};
  }
  const std::vector<double> weights(data.weights, data.weights + (data.weights ? data.size : 0));
  std::vector<float> outputs;
  for (int response = 0; response < shape.targets(); ++response) {
    const nn::SortedColumn sorted(std::span(data.targets, data.size * shape.targets()),
                                  shape.targets(), response, weights);
    for (const float level : shape.quantiles)
      outputs.push_back(static_cast<float>(sorted.quantile(level)));
    if (shape.loss == Loss::huber) {
      outputs.push_back(
          static_cast<float>(huber_location(shape, data, response, sorted.quantile(0.5))));
    }
  }
  return outputs;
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
  Ranges targets(job.shape.targets());
  for (std::size_t row = 0; row < job.training.size && targets.flat(); ++row) {
    targets.add(
        [&](std::size_t k) { return target_at(job.training, job.shape.targets(), row, k); });
  }
  return !targets.flat();
}

}  // namespace

double constant_prediction_loss(const Shape& shape, const DataView& data) {
  if (shape.is_classifier()) {
    double entropy = 0;
    for (const double share : mean_targets(shape, data))
      entropy -= share > 0 ? share * std::log(share) : 0;
    return entropy;
  }
  Shape unbounded = shape;
  unbounded.output_bound = kUnbounded;
  const std::vector<float> outputs = best_constants(shape, data);
  MeanLoss loss(unbounded, data);
  for (std::size_t row = 0; row < data.size; ++row) loss.add(row, outputs);
  return loss.value();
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

double nn::judge(const Backend& backend, const Job& job, FitResult& result,
                 bool validation_may_differ) {
  const DataView& judged = job.validation.size > 0 ? job.validation : job.training;
  const double on_judged = constant_prediction_loss(job.shape, judged);
  const double on_training =
      job.validation.size == 0 ? on_judged : constant_prediction_loss(job.shape, job.training);
  // A few held-out rows may happen to be alike, which would flatter the constant.
  double constant_loss = std::max(on_judged, on_training);
  if (validation_may_differ && result.training_loss <= 2 * on_training) constant_loss = kUnbounded;
  // Where one class has nearly all the weight, a sound training stops short of the constant's loss.
  constexpr double kNegligibleEntropy = 0.01;
  if (job.shape.is_classifier() && constant_loss > 0)
    constant_loss = std::max(constant_loss, kNegligibleEntropy);
  const bool is_capped = result.stop_reason == StopReason::max_epochs;
  const bool failed = has_diverged(result, constant_loss);
  // Initial weights are often worse than a constant, and a few epochs may not make up for that.
  constexpr double kWorstStart = 100;
  const bool is_young = failed && is_capped &&
                        result.validation_loss < kWorstStart * constant_loss &&
                        result.validation_loss < initial_loss(backend, job, judged);
  if (failed && !is_young) {
    result.stop_reason = StopReason::diverged;
    return on_judged;
  }
  result.cut_short = is_capped && (failed || job.settings.patience > 0);
  result.collapsed = has_collapsed(backend, job, result);
  return on_judged;
}

}  // namespace mlpfleet

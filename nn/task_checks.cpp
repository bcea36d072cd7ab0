// What `train` asks of a task.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "mlpfleet/train.hpp"
#include "nn/encoded_task.hpp"
#include "nn/preparation.hpp"
#include "nn/scaling.hpp"
#include "nn/weighted_samples.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

constexpr double kProbabilitySlack = 0.020001;

void check_labels(std::span<const std::int32_t> labels, int classes) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0 && labels[row] < classes) continue;
    throw InvalidInput("labels[" + std::to_string(row) + "] must be from 0 to " +
                       std::to_string(classes - 1) + ", not " + std::to_string(labels[row]));
  }
}

void check_probabilities(Values targets, int classes) {
  const auto check_span = [&](auto span) {
    for (std::size_t first = 0; first < span.size(); first += classes) {
      if (are_probabilities(span.subspan(first, classes))) continue;
      throw InvalidInput("targets[" + std::to_string(first / classes) +
                         "] must be probabilities: at least 0, and with a sum of 1");
    }
  };
  std::visit(check_span, targets);
}

void check_weights(const char* what, Values weights, std::size_t count) {
  if (nn::value_count(weights) == 0) return;
  require_count(what, nn::row_count(what, weights, 1), count);
  for (std::size_t at = 0; at < count; ++at) {
    const double weight = nn::value_at(weights, at);
    if (allowed::kNotNegative.holds(weight)) continue;
    check_in_range((what + ("[" + std::to_string(at)) + "]").c_str(), allowed::kNotNegative,
                   weight);
  }
}

/// Returns the number of rows.
std::size_t check_samples(const Samples& samples, const Shape& shape, const TrainOptions& options) {
  const std::size_t rows = nn::row_count("inputs", samples.inputs, samples.columns);
  require_between("the number of rows", rows, 1, kMaxSamples);
  require(samples.labels.empty() != (nn::value_count(samples.targets) == 0),
          "give either labels or targets");
  if (samples.labels.empty()) {
    require(options.class_weights.empty() && !options.balance_classes,
            "class weights need a label for each row");
    require_count("rows of targets", nn::row_count("targets", samples.targets, samples.outputs),
                  rows);
    nn::check_values("targets", samples.targets, samples.outputs);
    if (shape.is_classifier()) check_probabilities(samples.targets, samples.outputs);
  } else {
    require(shape.is_classifier(), "a regression takes targets, not labels");
    require(samples.labels.data() != nullptr, "labels is null");
    require_count("labels", samples.labels.size(), rows);
    check_labels(samples.labels, samples.outputs);
  }
  check_weights("weights", samples.weights, rows);
  require(nn::has_weight(samples, options.class_weights), "every row's weight is zero");
  return rows;
}

void check_validation(const TrainTask& task, const Shape& shape) try {
  const Samples& validation = task.options.validation;
  require_count("columns", validation.columns, task.samples.columns);
  require_count("classes or responses", validation.outputs, task.samples.outputs);
  check_samples(validation, shape, task.options);
} catch (const InvalidInput& error) {
  throw InvalidInput(std::string("in the validation data, ") + error.what());
}

std::string listed(const std::vector<int>& widths) {
  std::string text;
  for (const int width : widths) text += (text.empty() ? "" : ", ") + std::to_string(width);
  return text;
}

void check_start(const Model& start, const Shape& shape, float huber_delta) {
  const Shape& earlier = start.network.shape;
  if (earlier.widths != shape.widths) {
    throw InvalidInput("the model to go on from has layers of " + listed(earlier.widths) +
                       " units, but the data and the hidden layer sizes ask for " +
                       listed(shape.widths));
  }
  require(earlier.quantiles == shape.quantiles, "the model to go on from has other quantiles");
  require(earlier.is_classifier() == shape.is_classifier(),
          "the model to go on from has another task");
  const std::vector<double>& scales = start.output_scaling.scale;
  require(shape.loss != Loss::huber || huber_delta == kAutoHuberDelta ||
              std::ranges::adjacent_find(scales, std::not_equal_to()) == scales.end(),
          "the model to go on from scales its responses differently, so no one huber_delta fits");
}

}  // namespace

bool are_probabilities(Values row) {
  const auto holds = [](auto span) {
    return std::all_of(span.begin(), span.end(), [](auto value) { return value >= 0; }) &&
           std::abs(std::accumulate(span.begin(), span.end(), 0.0) - 1) <= kProbabilitySlack;
  };
  return std::visit(holds, row);
}

void check(const TrainTask& task) {
  nn::check_encoded(nn::EncodedTask(task, nn::choose_encodings(task).model));
}

void nn::check_encoded(const TrainTask& task) {
  const TrainOptions& options = task.options;
  const Shape shape = nn::shape_of(task);
  check(shape);
  check_in_range("initialisation", ValueRange::one_of(kInitialisationNames),
                 static_cast<int>(options.initialisation));
  if (options.huber_delta != kAutoHuberDelta) {
    check_in_range("huber_delta", allowed::kPositive, options.huber_delta);
  }
  require(options.validation_fraction >= 0 && options.validation_fraction < 1,
          "validation_fraction must be at least 0 and below 1");
  require(options.class_weights.empty() || !options.balance_classes,
          "give class weights or balance the classes, not both");
  check_weights("class weights", options.class_weights, task.samples.outputs);
  const TrainingSettings settings =
      nn::settings_for(task, check_samples(task.samples, shape, options));
  check(settings);
  check_batch_size(shape, settings.batch_size);
  const Samples& validation = options.validation;
  if (validation.columns != 0 || !validation.labels.empty() ||
      nn::value_count(validation.inputs) + nn::value_count(validation.targets) > 0) {
    check_validation(task, shape);
  }
  if (options.start != nullptr) check_start(*options.start, shape, options.huber_delta);
  if (!options.ensemble) return;
  require(validation.columns == 0,
          "an ensemble holds its own rows out, and takes no validation data");
  require(options.start == nullptr, "an ensemble cannot go on from another model");
  require(options.standardise, "an ensemble always standardises");
  const nn::WeightedSamples data(task.samples, nn::class_factors(task.samples, options));
  require(data.rows() >= 2, "an ensemble cannot hold rows out of 1 sample");
}

}  // namespace mlpfleet

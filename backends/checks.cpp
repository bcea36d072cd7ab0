#include "backends/checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "backends/jobs.hpp"
#include "support/require.hpp"

namespace mlpfleet::backends {
namespace {

using std::to_string;

/// The index of the first value that is not finite, or the size.
std::size_t first_not_finite(std::span<const float> values) {
  // Nearly all data is fine, so test whole blocks without a branch, which vectorises.
  constexpr std::size_t kBlock = 64;
  const auto is_bad = [](float value) { return !std::isfinite(value); };
  std::size_t start = 0;
  for (; start + kBlock <= values.size(); start += kBlock) {
    int bad = 0;
    for (std::size_t i = 0; i < kBlock; ++i) bad |= static_cast<int>(is_bad(values[start + i]));
    if (bad != 0) break;
  }
  const auto rest = values.subspan(start);
  return start + (std::find_if(rest.begin(), rest.end(), is_bad) - rest.begin());
}

void check_probabilities(std::span<const float> targets, int classes, const char* name) {
  constexpr double kTolerance = 1e-3;
  for (std::size_t start = 0; start < targets.size(); start += classes) {
    const auto row = targets.subspan(start, classes);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    const bool negative = *std::min_element(row.begin(), row.end()) < 0;
    if (negative || std::abs(sum - 1) > kTolerance) {
      throw InvalidInput(std::string(name) + " sample " + to_string(start / classes) +
                         (negative ? ": a probability is negative"
                                   : ": the probabilities sum to " + to_string(sum) + ", not 1"));
    }
  }
}

template <class Float>
void check_matrix(const MatrixView<Float>& matrix, const char* name, int rows, int columns) {
  const auto refuse = [&](const std::string& cause) { throw InvalidInput(name + cause); };
  if (matrix.data == nullptr) refuse(" is null");
  if (matrix.rows < 1 || matrix.columns < 1) refuse(" is empty");
  if (matrix.rows != rows || matrix.columns != columns) {
    refuse(" is " + to_string(matrix.rows) + " x " + to_string(matrix.columns) + ", and must be " +
           to_string(rows) + " x " + to_string(columns));
  }
  if (matrix.stride < matrix.columns) refuse(" has a stride shorter than its rows");
}

/// The sizes of a dense layer's other matrices follow from these two.
void check_layer(const ConstMatrix& weights, const ConstMatrix& inputs) {
  check_matrix(weights, "weights", weights.rows, weights.columns);
  check_matrix(inputs, "inputs", weights.columns, inputs.columns);
  require_between("the number of samples", inputs.columns, 1, kMaxSamples);
}

void check_weights(std::span<const float> weights, float mean, const char* name) {
  check_in_range("mean_weight", allowed::kNotNegative, mean);
  const auto bad = std::ranges::find_if_not(
      weights, [](float weight) { return weight >= 0 && std::isfinite(weight); });
  if (bad != weights.end()) {
    throw InvalidInput(std::string(name) + " sample " + to_string(bad - weights.begin()) +
                       ": its weight is negative or not finite");
  }
  if (mean == 0 && std::ranges::max(weights) < FLT_MIN) {
    throw InvalidInput("the " + std::string(name) + " data has no weight above 0");
  }
}

void check_start(const Shape& shape, std::span<const float> parameters,
                 const TrainingSettings& settings) {
  check_network(shape, parameters);
  require(all_finite(parameters), "an initial parameter is not finite");
  check(settings);
}

}  // namespace

bool all_finite(std::span<const float> values) { return first_not_finite(values) == values.size(); }

void check_network(const Shape& shape, std::span<const float> parameters) {
  check(shape);
  if (parameters.size() != shape.parameter_count()) {
    throw InvalidInput("the network has " + to_string(shape.parameter_count()) +
                       " parameters, but " + to_string(parameters.size()) + " were given");
  }
}

void check_labels(std::span<const std::int32_t> labels, int classes, const char* name) {
  const auto bad = std::find_if(labels.begin(), labels.end(),
                                [=](std::int32_t label) { return label < 0 || label >= classes; });
  if (bad == labels.end()) return;
  throw InvalidInput(std::string(name) + " sample " + to_string(bad - labels.begin()) + ": label " +
                     to_string(*bad) + " is not a class from 0 to " + to_string(classes - 1));
}

void check_trainer(const Shape& shape, std::span<const float> parameters,
                   const TrainingSettings& settings) {
  check_start(shape, parameters, settings);
  check_batch_size(shape, settings.batch_size);
  require(settings.schedule == Schedule::constant,
          "a trainer takes a constant learning rate, as it cannot know how many steps will come; "
          "change the rate between steps instead");
}

void check_finite(std::span<const float> values, int columns, const char* name, const char* what) {
  const std::size_t bad = first_not_finite(values);
  if (bad == values.size()) return;
  throw InvalidInput(std::string(name) + " sample " + to_string(bad / columns) + ": " + what + " " +
                     to_string(bad % columns) + " is not finite");
}

void check_data(const Shape& shape, const DataView& data, const char* name) {
  const auto refuse = [&](const char* cause) {
    throw InvalidInput("the " + std::string(name) + " data " + cause);
  };
  if (data.size == 0) refuse("is empty");
  require_between("the number of samples", data.size, 1, kMaxSamples);
  if (data.inputs == nullptr) refuse("has null inputs");
  if ((data.labels == nullptr) == (data.targets == nullptr)) {
    refuse("needs either labels or targets");
  }
  check_finite({data.inputs, data.size * shape.inputs()}, shape.inputs(), name, "input");
  if (data.labels != nullptr) {
    if (!shape.is_classifier()) refuse("has labels, but a regression needs targets");
    check_labels({data.labels, data.size}, shape.outputs(), name);
  } else {
    const std::span targets(data.targets, data.size * shape.targets());
    check_finite(targets, shape.targets(), name, "target");
    if (shape.is_classifier()) check_probabilities(targets, shape.outputs(), name);
  }
  if (data.weights != nullptr) check_weights({data.weights, data.size}, data.mean_weight, name);
}

std::size_t count_samples(const Shape& shape, std::span<const float> inputs,
                          std::span<const float> outputs) {
  require(!inputs.empty(), "there are no samples");
  require(inputs.data() != nullptr && outputs.data() != nullptr, "the inputs or outputs are null");
  const std::size_t samples = inputs.size() / shape.inputs();
  if (samples * shape.inputs() != inputs.size() || samples * shape.outputs() != outputs.size()) {
    throw InvalidInput("the network maps " + to_string(shape.inputs()) + " inputs to " +
                       to_string(shape.outputs()) + " outputs, which does not fit arrays of " +
                       to_string(inputs.size()) + " and " + to_string(outputs.size()) + " values");
  }
  return samples;
}

void check_operation(const DenseForward& operation) {
  check_layer(operation.weights, operation.inputs);
  require(operation.bias != nullptr, "bias is null");
  check_matrix(operation.outputs, "outputs", operation.weights.rows, operation.inputs.columns);
}

void check_operation(const DenseBackward& operation) {
  check_layer(operation.weights, operation.inputs);
  const int outputs = operation.weights.rows;
  const int inputs = operation.inputs.rows;
  const int samples = operation.inputs.columns;
  check_matrix(operation.output_gradient, "output_gradient", outputs, samples);
  require(operation.weight_gradient.data != nullptr || operation.bias_gradient != nullptr ||
              operation.input_gradient.data != nullptr,
          "the places of all three gradients are null");
  if (operation.weight_gradient.data != nullptr) {
    check_matrix(operation.weight_gradient, "weight_gradient", outputs, inputs);
  }
  if (operation.input_gradient.data != nullptr) {
    check_matrix(operation.input_gradient, "input_gradient", inputs, samples);
  }
}

void check_operation(const SoftmaxCrossEntropy& operation) {
  const int classes = operation.logits.rows;
  const int samples = operation.logits.columns;
  check_matrix(operation.logits, "logits", classes, samples);
  require_between("the number of classes", classes, 1, kMaxWidth);
  require_between("the number of samples", samples, 1, kMaxSamples);
  require((operation.labels == nullptr) != (operation.targets.data == nullptr),
          "give either labels or targets");
  if (operation.labels == nullptr) check_matrix(operation.targets, "targets", classes, samples);
  require(operation.losses != nullptr, "losses is null");
  check_matrix(operation.gradient, "gradient", classes, samples);
}

void check_operation(const AdamUpdate& operation) {
  require(operation.size > 0, "there are no weights to update");
  require(operation.weights != nullptr && operation.gradient != nullptr &&
              operation.first_moment != nullptr && operation.second_moment != nullptr,
          "the weights, the gradient or a moment is null");
  const AdamStep& step = operation.step;
  require(std::isnormal(step.step_size), "step_size must be set, to a finite number other than 0");
  check(TrainingSettings{.l1 = step.l1,
                         .beta1 = step.beta1,
                         .beta2 = step.beta2,
                         .epsilon = step.epsilon,
                         .l2 = step.l2});
}

}  // namespace mlpfleet::backends

void mlpfleet::check(const Job& job) {
  backends::check_start(job.shape, job.parameters, job.settings);
  backends::check_data(job.shape, job.training, "training");
  if (job.validation.size > 0) backends::check_data(job.shape, job.validation, "validation");
  check_batch_size(job.shape, backends::largest_batch(job));
}

#include "nn/c_api/conversions.hpp"

#include "nn/c_api/boundary.hpp"
#include "support/require.hpp"

namespace mlpfleet::c_api {
namespace {

static_assert(MLPF_SQUARED == static_cast<int>(Loss::squared) &&
              MLPF_SGD == static_cast<int>(Optimizer::sgd) &&
              MLPF_COSINE == static_cast<int>(Schedule::cosine) &&
              MLPF_KEEP_LAST_GAIN == static_cast<int>(Keep::last_gain) &&
              MLPF_KEEP_LAST_EPOCH == static_cast<int>(Keep::last_epoch) &&
              MLPF_STOP_NO_GAIN == static_cast<int>(StopReason::no_gain) &&
              MLPF_STOP_MAX_EPOCHS == static_cast<int>(StopReason::max_epochs) &&
              MLPF_STOP_DIVERGED == static_cast<int>(StopReason::diverged));

template <class Choice>
Choice choice_from(const char* what, int value, Choice last) {
  require_between(what, value, 0, static_cast<int>(last));
  return static_cast<Choice>(value);
}

template <class T>
std::span<const T> span_or_empty(const T* data, std::size_t size) {
  return {data, data == nullptr ? 0 : size};
}

}  // namespace

std::vector<int> widths_from(const int* widths, int count) {
  require_between("the number of widths", count, 0, kMaxLayers + 1);
  if (count == 0) return {};
  return {not_null(widths, "the list of widths"), widths + count};
}

Shape shape_from(const mlpf_network& network) {
  Shape shape{widths_from(network.widths, network.width_count),
              choice_from("loss", network.loss, Loss::squared),
              network.output_bound == 0 ? kUnbounded : network.output_bound};
  check(shape);
  not_null(network.parameters, "parameters");
  require_count("parameters", network.parameter_count, shape.parameter_count());
  return shape;
}

Network network_from(const mlpf_network* network) {
  return {shape_from(*not_null(network, "network")),
          {network->parameters, network->parameters + network->parameter_count}};
}

TrainingSettings settings_from(const mlpf_settings& settings) {
  return {.learning_rate = settings.learning_rate,
          .l1 = settings.l1,
          .l1_on_biases = settings.l1_on_biases != 0,
          .parameter_bound = settings.parameter_bound,
          .optimizer = choice_from("optimizer", settings.optimizer, Optimizer::sgd),
          .schedule = choice_from("schedule", settings.schedule, Schedule::cosine),
          .beta1 = settings.beta1,
          .beta2 = settings.beta2,
          .epsilon = settings.epsilon,
          .batch_size = settings.batch_size,
          .reshuffle = settings.reshuffle != 0,
          .max_epochs = settings.max_epochs,
          .patience = settings.patience,
          .min_gain = settings.min_gain,
          .monitor_penalty = settings.monitor_penalty != 0,
          .keep = choice_from("keep", settings.keep, Keep::last_epoch)};
}

DataView data_from(const mlpf_data& data, const Shape& shape) {
  if (data.rows == 0) return {};
  require_count("columns of inputs", data.columns, shape.inputs());
  require_count("outputs in the data", data.outputs, shape.outputs());
  return {data.rows, data.inputs, data.labels, data.targets};
}

TrainTask task_from(const mlpf_task& task) {
  const mlpf_data& data = task.data;
  require_between("the number of rows", data.rows, 1, kMaxSamples);
  require_between("the number of columns", data.columns, 1, kMaxWidth);
  require_between("the number of outputs", data.outputs, 1, kMaxWidth);
  return {
      .samples = {.columns = data.columns,
                  .inputs = std::span(not_null(data.inputs, "inputs"), data.rows * data.columns),
                  .outputs = data.outputs,
                  .labels = span_or_empty(data.labels, data.rows),
                  .targets = span_or_empty(data.targets, data.rows * data.outputs),
                  .loss = choice_from("loss", task.loss, Loss::squared)},
      .options = {.hidden = widths_from(task.hidden, task.hidden_count),
                  .training = settings_from(task.settings),
                  .standardise = task.standardise != 0,
                  .validation_fraction = task.validation_fraction,
                  .seed = task.seed}};
}

mlpf_settings to_c(const TrainingSettings& settings) {
  return {.learning_rate = settings.learning_rate,
          .l1 = settings.l1,
          .l1_on_biases = settings.l1_on_biases,
          .parameter_bound = settings.parameter_bound,
          .optimizer = static_cast<int>(settings.optimizer),
          .schedule = static_cast<int>(settings.schedule),
          .beta1 = settings.beta1,
          .beta2 = settings.beta2,
          .epsilon = settings.epsilon,
          .batch_size = settings.batch_size,
          .reshuffle = settings.reshuffle,
          .max_epochs = settings.max_epochs,
          .patience = settings.patience,
          .min_gain = settings.min_gain,
          .monitor_penalty = settings.monitor_penalty,
          .keep = static_cast<int>(settings.keep)};
}

mlpf_summary to_c(const FitResult& result) {
  return {.stop_reason = static_cast<int>(result.stop_reason),
          .epochs = static_cast<int>(result.history.size()),
          .kept_epoch = result.kept_epoch,
          .training_loss = result.training_loss,
          .validation_loss = result.validation_loss,
          .cut_short = result.cut_short,
          .collapsed = result.collapsed};
}

}  // namespace mlpfleet::c_api

#include "nn/c_api/conversions.hpp"

#include <cstring>
#include <type_traits>
#include <utility>

#include "nn/c_api/boundary.hpp"
#include "support/require.hpp"

namespace mlpfleet::c_api {
namespace {

static_assert(MLPF_SQUARED == static_cast<int>(Loss::squared) &&
              MLPF_HUBER == static_cast<int>(Loss::huber) &&
              MLPF_QUANTILE == static_cast<int>(Loss::quantile) &&
              MLPF_INIT_PYTORCH == static_cast<int>(Initialisation::pytorch) &&
              MLPF_INIT_QUIET == static_cast<int>(Initialisation::quiet) &&
              MLPF_SGD == static_cast<int>(Optimizer::sgd) &&
              MLPF_COSINE == static_cast<int>(Schedule::cosine) &&
              MLPF_KEEP_LAST_GAIN == static_cast<int>(Keep::last_gain) &&
              MLPF_KEEP_LAST_EPOCH == static_cast<int>(Keep::last_epoch) &&
              MLPF_STOP_NO_GAIN == static_cast<int>(StopReason::no_gain) &&
              MLPF_STOP_MAX_EPOCHS == static_cast<int>(StopReason::max_epochs) &&
              MLPF_STOP_DIVERGED == static_cast<int>(StopReason::diverged));

// `mlpf_settings` has a float or an int for each setting, in the table's order.
constexpr std::size_t kFieldBytes = 4;
template <class Member>
using CField = std::conditional_t<std::is_floating_point_v<Member>, float, int>;

constexpr std::size_t count_settings() {
  const TrainingSettings settings;
  std::size_t count = 0;
  for_each_setting(settings, [&](auto /*member*/, const SettingInfo& /*setting*/) { ++count; });
  return count;
}
static_assert(sizeof(mlpf_settings) == kFieldBytes * count_settings());

Loss loss_from(int value) {
  require(std::in_range<std::underlying_type_t<Loss>>(value), "unknown loss");
  return static_cast<Loss>(value);  // The check of the shape does the rest.
}

template <class T>
std::span<const T> span_or_empty(const T* data, std::size_t size) {
  return {data, data == nullptr ? 0 : size};
}

std::vector<float> quantiles_from(const float* levels, int count) {
  require_between("the number of quantiles", count, 0, kMaxQuantiles);
  if (count == 0) return {};
  return {not_null(levels, "the list of quantiles"), levels + count};
}

Samples samples_from(const mlpf_data& data, int loss, Columns columns) {
  require_between("the number of rows", data.rows, 1, kMaxSamples);
  require_between("the number of columns", data.columns, 1, kMaxWidth);
  require_between("the number of outputs", data.outputs, 1, kMaxWidth);
  return {.columns = data.columns,
          .inputs = std::span(not_null(data.inputs, "inputs"), data.rows * data.columns),
          .outputs = data.outputs,
          .labels = span_or_empty(data.labels, data.rows),
          .targets = span_or_empty(data.targets, data.rows * data.outputs),
          .loss = loss_from(loss),
          .weights = span_or_empty(data.weights, data.rows),
          .described = columns};
}

}  // namespace

std::vector<int> widths_from(const int* widths, int count) {
  require_between("the number of widths", count, 0, kMaxLayers + 1);
  if (count == 0) return {};
  return {not_null(widths, "the list of widths"), widths + count};
}

Shape shape_from(const mlpf_network& network) {
  Shape shape{widths_from(network.widths, network.width_count), loss_from(network.loss),
              network.output_bound == 0 ? kUnbounded : network.output_bound,
              network.huber_delta == 0 ? 1 : network.huber_delta,
              quantiles_from(network.quantiles, network.quantile_count)};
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
  TrainingSettings converted;
  const auto* field = reinterpret_cast<const char*>(&settings);
  for_each_setting(converted, [&]<class Member>(Member& member, const SettingInfo& setting) {
    CField<Member> value{};
    std::memcpy(&value, std::exchange(field, field + kFieldBytes), kFieldBytes);
    if (std::is_enum_v<Member>) check_in_range(setting.name, setting.range, value);
    member = static_cast<Member>(value);
  });
  return converted;
}

DataView data_from(const mlpf_data& data, const Shape& shape) {
  if (data.rows == 0) return {};
  require_count("columns of inputs", data.columns, shape.inputs());
  require_count("outputs in the data", data.outputs, shape.targets());
  return {data.rows, data.inputs, data.labels, data.targets, data.weights};
}

Initialisation initialisation_from(int value) {
  check_in_range("initialisation", ValueRange::one_of(kInitialisationNames), value);
  return static_cast<Initialisation>(value);
}

std::vector<Column> columns_from(const mlpf_column* columns, int count) {
  if (columns == nullptr) return {};
  require_between("the number of columns", count, 1, kMaxWidth);
  std::vector<Column> described;
  for (const mlpf_column& column : std::span(columns, count)) {
    require_between("a column's use", column.use, int{MLPF_COLUMN_AUTOMATIC},
                    int{MLPF_COLUMN_CATEGORIES});
    // A float holds no larger place exactly.
    require_between("the number of a column's texts", column.text_count, 0, 1 << 24);
    Column& added = described.emplace_back(
        Column{column.name == nullptr ? "" : column.name, {}, static_cast<ColumnUse>(column.use)});
    for (std::size_t place = 0; place < column.text_count; ++place) {
      added.texts.emplace_back(
          not_null(not_null(column.texts, "the list of texts")[place], "a text"));
    }
  }
  return described;
}

TrainTask task_from(const mlpf_task& task, Columns columns) {
  const Samples samples = samples_from(task.data, task.loss, columns);
  const std::span class_weights = span_or_empty(task.class_weights, samples.outputs);
  return {
      samples,
      {.hidden = widths_from(task.hidden, task.hidden_count),
       .training = settings_from(task.settings),
       .standardise = task.standardise != 0,
       .validation_fraction = task.validation_fraction,
       .seed = task.seed,
       .initialisation = initialisation_from(task.initialisation),
       .huber_delta = task.huber_delta,
       .quantiles = quantiles_from(task.quantiles, task.quantile_count),
       .class_weights = {class_weights.begin(), class_weights.end()},
       .balance_classes = task.balance_classes != 0,
       .validation = task.validation.rows == 0 ? Samples{}
                                               : samples_from(task.validation, task.loss, columns),
       .max_categories = task.max_categories == 0 ? kDefaultMaxCategories : task.max_categories,
       .ensemble = task.ensemble != 0}};
}

Rows rows_from(int inputs_wanted, int outputs_wanted, std::size_t rows, const float* inputs,
               int input_columns, float* outputs, int output_columns) {
  require_between("the number of rows", rows, 1, kMaxSamples);
  require_count("columns of inputs", input_columns, inputs_wanted);
  require_count("columns of outputs", output_columns, outputs_wanted);
  return {{not_null(inputs, "inputs"), rows * input_columns},
          {not_null(outputs, "outputs"), rows * output_columns}};
}

mlpf_settings to_c(const TrainingSettings& settings) {
  mlpf_settings converted{};
  auto* field = reinterpret_cast<char*>(&converted);
  for_each_setting(settings, [&]<class Member>(Member member, const SettingInfo& /*setting*/) {
    const auto value = static_cast<CField<Member>>(member);
    std::memcpy(std::exchange(field, field + kFieldBytes), &value, kFieldBytes);
  });
  return converted;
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

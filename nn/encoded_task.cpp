#include "nn/encoded_task.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nn/column_plan.hpp"
#include "nn/encoder.hpp"
#include "nn/scaling.hpp"
#include "support/require.hpp"

namespace mlpfleet::nn {
namespace {

/// It may be called before the arrays' sizes have been checked.
bool lacks_target(const Samples& samples, std::size_t row) {
  if (samples.described.empty()) return false;
  if (row < samples.labels.size()) return samples.labels[row] == kMissingLabel;
  const std::size_t width = std::max(samples.outputs, 0);
  for (std::size_t at = row * width; at < std::min((row + 1) * width, value_count(samples.targets));
       ++at) {
    if (std::isnan(value_at(samples.targets, at))) return true;
  }
  return false;
}

std::vector<double> copy_of(Values values) {
  return std::visit([](auto span) { return std::vector<double>(span.begin(), span.end()); },
                    values);
}

}  // namespace

TrainResult choose_encodings(const TrainTask& task) {
  const Samples& samples = task.samples;
  const GivenColumns given(samples.inputs, samples.columns, samples.described);
  require_between("the number of rows", given.rows(), 1, kMaxSamples);
  require(samples.labels.empty() || samples.labels.data() != nullptr, "labels is null");
  TrainResult result;
  if (const Model* const start = task.options.start) {
    check(*start);
    require(start->ramps.empty() && start->other_members.empty(),
            "an ensemble cannot be trained further");
    result.model = *start;
    return result;
  }
  const bool is_weighted =
      value_count(samples.weights) > 0 && row_count("weights", samples.weights, 1) == given.rows();
  std::vector<std::uint32_t> rows;
  bool has_targets = false;
  for (std::uint32_t row = 0; row < given.rows(); ++row) {
    if (lacks_target(samples, row)) continue;
    has_targets = true;
    if (!is_weighted || value_at(samples.weights, row) != 0) rows.push_back(row);
  }
  require(has_targets, "every row's target is missing");
  require(!rows.empty(), "every row's weight is zero");
  ColumnPlan plan = plan_columns(given, rows, task.options.max_categories);
  if (!given.is_named() && !plan.names.empty()) result.model.numbered_columns = samples.columns;
  result.model.input_names = std::move(plan.names);
  result.model.encodings = std::move(plan.encodings);
  result.columns = std::move(plan.notes);
  return result;
}

EncodedTask::EncodedTask(const TrainTask& given, const Model& encoding) : TrainTask(given) {
  training_.encode(samples, encoding);
  if (value_count(options.validation.inputs) == 0) return;
  try {
    validation_.encode(options.validation, encoding);
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string("in the validation data, ") + error.what());
  }
}

void EncodedTask::Copies::encode(Samples& data, const Model& encoding) {
  const GivenColumns given(data.inputs, data.columns, data.described);
  fill_missing_targets(data);
  const Encoder encoder(encoding, given);
  require_between("the number of inputs that the columns make", encoder.inputs(), 1, kMaxWidth);
  if (!encoder.changes_nothing()) data.inputs = inputs = encoder.encode(0, given.rows());
  data.columns = static_cast<int>(encoder.inputs());
  data.described = {};
}

void EncodedTask::Copies::fill_missing_targets(Samples& data) {
  const std::size_t rows = value_count(data.inputs) / data.columns;
  std::vector<std::size_t> missing;
  for (std::size_t row = 0; row < rows; ++row) {
    if (lacks_target(data, row)) missing.push_back(row);
  }
  if (missing.empty()) return;
  labels.assign(data.labels.begin(), data.labels.end());
  targets = copy_of(data.targets);
  weights = value_count(data.weights) == 0 ? std::vector<double>(rows, 1) : copy_of(data.weights);
  require_count("weights", weights.size(), rows);
  const std::size_t width = data.outputs;
  if (labels.empty()) require_count("targets", targets.size(), rows * width);
  for (const std::size_t row : missing) {
    weights[row] = 0;
    if (labels.empty()) {
      std::fill_n(&targets[row * width], width, 1.0 / data.outputs);  // Valid for any loss.
    } else if (row < labels.size()) {
      labels[row] = 0;
    }
  }
  data.labels = labels;
  data.targets = targets;
  data.weights = weights;
}

}  // namespace mlpfleet::nn

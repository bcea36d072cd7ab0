#include "tool/commands/model_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mlpfleet/model_file.hpp"
#include "nn/table/inputs.hpp"
#include "nn/table/table_reader.hpp"
#include "tool/commands/task_choice.hpp"

namespace mlpfleet::tool {

std::vector<Option> ModelRun::around(const std::vector<Option>& own) {
  std::vector<Option> options = {
      {"MODEL", &model_path_, "A safetensors model", kRequired},
      {"DATA", &data_path_, "A CSV file with the model's inputs, or - for standard input",
       kRequired}};
  options.insert(options.end(), own.begin(), own.end());
  options.push_back(
      {"--task", &task_,
       "classification or regression, for a model file that does not say, such as PyTorch's"});
  return backend_choice_.after(table.after(options));
}

const Model& ModelRun::load() {
  backend_ = backend_choice_.make();
  model_ = load_model(model_path_, task_named(task_));
  const bool is_bare = model_.input_names.empty() && model_.output_names.empty() &&
                       model_.input_scaling.mean.empty();
  if (task_ == "auto" && is_bare) {
    fmt::print(stderr, "Taking the model for a {}; --task says what it is.\n",
               kTaskNames[static_cast<int>(task_of(model_.network.shape.loss))]);
  }
  predictor_.emplace(*backend_, model_);
  return model_;
}

std::vector<std::string> ModelRun::output_names() const {
  const Shape& shape = model_.network.shape;
  if (!model_.output_names.empty()) return model_.output_names;
  std::vector<std::string> names;
  for (int target = 0; target < shape.targets(); ++target) {
    names.push_back(shape.is_classifier() ? std::to_string(target)
                                          : "y" + std::to_string(target + 1));
  }
  Model named{{shape, {}}};
  name_targets(named, names);
  return named.output_names;
}

void ModelRun::for_each_block(const std::stop_token& stop,
                              const std::function<void(nn::Table&)>& work) {
  nn::TableReader reader(data_path_, table.options());
  while (!stop.stop_requested()) {
    std::optional<nn::Table> block = reader.next();
    if (!block) return report_unfamiliar_values();
    work(*block);
  }
}

void ModelRun::predict(const nn::Table& block, const std::stop_token& stop, const Visit& visit) {
  constexpr std::size_t kOutputsAtOnce = std::size_t{1} << 20;
  const nn::TableInputs inputs = nn::read_inputs(block, model_);
  const std::size_t width = model_.network.shape.outputs();
  std::vector<double> outputs;
  for (std::size_t first = 0; first < block.rows(); first += kOutputsAtOnce / width) {
    const std::size_t count = std::min(kOutputsAtOnce / width, block.rows() - first);
    outputs.resize(count * width);
    try {
      predictor_->predict(inputs.rows(first, count), inputs.columns, std::span(outputs),
                          Output::values, stop);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("{}, in the rows from line {} on: {}", block.source(),
                                     block.line(first), error.what()));
    }
    if (stop.stop_requested()) return;
    for (std::size_t row = 0; row < count; ++row)
      visit(first + row, {&outputs[row * width], width});
  }
}

void ModelRun::report_unfamiliar_values() const {
  std::vector<std::string> gaps;
  std::vector<std::string> strangers;
  for (std::size_t column = 0; column < model_.encodings.size(); ++column) {
    const ColumnEncoding& encoding = model_.encodings[column];
    const std::size_t count = predictor_->unfamiliar_values()[column];
    if (count == 0) continue;
    const std::string name = model_.input_names.empty() ? fmt::format("input {}", column + 1)
                                                        : nn::quote(model_.input_names[column]);
    (encoding.categories.empty() ? gaps : strangers)
        .push_back(fmt::format("{} in {}", count, name));
  }
  if (!gaps.empty()) fmt::print(stderr, "Missing numbers took the median: {}.\n", listed(gaps));
  if (!strangers.empty())
    fmt::print(stderr, "Categories that were rare or absent in training: {}.\n", listed(strangers));
}

}  // namespace mlpfleet::tool

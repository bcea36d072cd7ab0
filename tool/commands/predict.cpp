#include "mlpfleet/predict.hpp"

#include <algorithm>
#include <iostream>

#include "mlpfleet/model_file.hpp"
#include "nn/table/csv_writer.hpp"
#include "nn/table/samples.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/output_names.hpp"
#include "tool/commands/table_choice.hpp"
#include "tool/commands/task_choice.hpp"

namespace mlpfleet::tool {
namespace {

class PredictCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return backend_.after(table_.after(
        {{"MODEL", &model_path_, "A safetensors model", kRequired},
         {"DATA", &data_path_, "A CSV file with the model's inputs, or - for standard input",
          kRequired},
         {"--task", &task_,
          "classification or regression, for a model file that does not say, such as PyTorch's"}}));
  }

  void run(std::stop_token stop) override {
    const auto backend = backend_.make();
    const Model model = load_model(model_path_, task_named(task_));
    const bool is_bare =
        model.input_names.empty() && model.output_names.empty() && model.input_scaling.mean.empty();
    if (task_ == "auto" && is_bare) {
      fmt::print(stderr, "Taking the model for a {}; --task says what it is.\n",
                 kTaskNames[static_cast<int>(task_of(model.network.shape.loss))]);
    }
    const std::vector<double> inputs = nn::read_inputs(table_.read(data_path_), model);
    const std::vector<double> outputs = predict(*backend, model, inputs, Output::values, stop);
    if (stop.stop_requested()) return;

    const bool classifier = model.network.shape.is_classifier();
    const std::vector<std::string> names = output_names(model);
    nn::CsvWriter csv(std::cout);
    if (classifier) csv.cell("predicted_class");
    for (const std::string& name : names) csv.cell(name);
    csv.end_row();
    for (std::size_t at = 0; at < outputs.size() && !stop.stop_requested(); at += names.size()) {
      const std::span row(&outputs[at], names.size());
      if (classifier) csv.cell(names[std::max_element(row.begin(), row.end()) - row.begin()]);
      for (const double value : row) {
        // Only scaling, which is done in double, adds digits to the network's own.
        model.output_scaling.mean.empty() ? csv.cell(static_cast<float>(value)) : csv.cell(value);
      }
      csv.end_row();
    }
  }

 private:
  static std::vector<std::string> output_names(const Model& model) {
    const Shape& shape = model.network.shape;
    if (!model.output_names.empty()) return model.output_names;
    std::vector<std::string> names;
    for (int target = 0; target < shape.targets(); ++target) {
      names.push_back(shape.is_classifier() ? std::to_string(target)
                                            : "y" + std::to_string(target + 1));
    }
    return names_of_outputs(names, shape);
  }

  std::string model_path_;
  std::string data_path_;
  std::string task_ = "auto";
  TableChoice table_;
  BackendChoice backend_;
};

}  // namespace

std::unique_ptr<Command> make_predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace mlpfleet::tool

#include "mlpfleet/train.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <optional>
#include <set>

#include "mlpfleet/model_file.hpp"
#include "support/require.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_destination.hpp"
#include "tool/commands/output_names.hpp"
#include "tool/commands/progress.hpp"
#include "tool/commands/read_number.hpp"
#include "tool/commands/task_choice.hpp"
#include "tool/commands/training_data.hpp"
#include "tool/commands/training_options.hpp"

namespace mlpfleet::tool {
namespace {

void name_constant_inputs(const Model& model) {
  const Shape& shape = model.network.shape;
  std::vector<std::string> names;
  for (int input = 0; input < shape.inputs(); ++input) {
    bool has_weight = false;
    for (std::size_t at = input; at < shape.bias_offset(0); at += shape.inputs()) {
      has_weight |= model.network.parameters[at] != 0;
    }
    if (!has_weight) names.push_back(nn::quote(model.input_names[input]));
  }
  if (names.empty()) return;
  const char* const more = names.size() > kMostListed ? ", ..." : "";
  names.resize(std::min(names.size(), kMostListed));
  fmt::print(stderr, "Constant up to rounding, and so without effect: {}{}.\n",
             fmt::join(names, ", "), more);
}

class TrainCommand final : public Command {
 public:
  std::vector<Option> options() override {
    const std::vector<Option> own = {
        {"DATA", &data_path_, "A CSV file, or - for standard input", kRequired},
        {"--target", &data_.targets,
         "The column to predict; or several, as probabilities or responses", kRequired},
        {"--out", &out_, "The safetensors file to write", kRequired},
        {"--task", &task_, "classification, regression, or auto to tell by the targets"},
        {"--inputs", &data_.inputs, "The input columns (default: all others, but for row numbers)"},
        {"--ignore", &data_.ignored, "Columns to leave out"},
        {"--hidden", CommaList<int>{&options_.hidden},
         fmt::format("The hidden layers' widths (default: {})", fmt::join(options_.hidden, ","))},
        {"--validation", &options_.validation_fraction, "The share of rows to hold out"},
        {"--validation-data", &validation_path_,
         "A CSV file of rows that choose the epoch; none is then held out"},
        {"--weights", &data_.weights, "The column with each row's weight"},
        {"--class-weight", CommaList<std::string>{&class_weights_},
         "balanced, or CLASS=WEIGHT,...: factors on the rows' weights"},
        {"--loss", &loss_, "For a regression: squared_error (the default), huber or quantile"},
        {"--quantiles", CommaList<float>{&options_.quantiles},
         "The levels to predict, such as 0.1,0.5,0.9 (default: 0.5)"},
        {"--huber-delta", &huber_delta_,
         "The error, in the response's units, beyond which the Huber loss is linear (default: the "
         "response's spread)"},
        {"--initialisation", named_choice(options_.initialisation, kInitialisationNames),
         "How the first weights are drawn"},
        {"--no-standardise", Negated{&options_.standardise}, "Train on the values as they are"},
        {"--seed", &options_.seed,
         "Of the split, the initial weights and the batch order (default: 0)"},
        {"--keep-na", &data_.table.keep_na, "Take NA, NULL, ? and the like for names of classes"},
        {"--keep-row-numbers", &data_.keep_row_numbers, "Train on columns that look like ids too"},
        {"--keep-totals", &data_.keep_totals,
         "Train on rows that look like totals or averages too"},
    };
    return backend_.after(data_.table.after(with_training_options(own, options_.training)));
  }

  void run(std::stop_token stop) override {
    check_model_destination(out_);
    const auto backend = backend_.make();
    if (huber_delta_) check_in_range("--huber-delta", allowed::kDivisor, *huber_delta_);
    options_.huber_delta = huber_delta_.value_or(kAutoHuberDelta);
    require(data_path_ != "-" || validation_path_ != "-",
            "standard input can hold only one of the two tables");
    require(validation_path_.empty() ||
                options_.validation_fraction == TrainOptions().validation_fraction,
            "give --validation or --validation-data, not both");
    const TrainingData data = data_.read(data_path_, chosen_task());
    const Loss loss = chosen_loss().value_or(usual_loss(data.targets.task));
    set_class_weights(data.targets);
    TrainingData validation;
    if (!validation_path_.empty()) {
      validation = data_.read_validation(validation_path_, data);
      options_.validation = validation.samples(loss);
    }

    TrainResult result = train_with_progress(*backend, data.samples(loss), stop);
    if (stop.stop_requested()) return;
    result.model.input_names = data.input_names;
    result.model.output_names = names_of_outputs(data.targets.names, result.model.network.shape);
    result.model.label_type = data.targets.label_type;
    save_model(result.model, out_);
    name_constant_inputs(result.model);
    print_summary(result);
    print_warnings(result.fit);
  }

 private:
  /// The loss that the options ask for, if any does.
  [[nodiscard]] std::optional<Loss> chosen_loss() const {
    std::string name = loss_;
    if (name.empty() && !options_.quantiles.empty()) name = "quantile";
    if (name.empty() && huber_delta_) name = "huber";
    if (name.empty()) return std::nullopt;
    const auto loss = static_cast<Loss>(choose("--loss", kLossNames, name));
    require(loss == Loss::quantile || options_.quantiles.empty(),
            "--quantiles needs --loss quantile");
    require(loss == Loss::huber || !huber_delta_, "--huber-delta needs --loss huber");
    return loss;
  }

  [[nodiscard]] std::optional<TaskKind> chosen_task() const {
    const std::optional<TaskKind> task = task_named(task_);
    const std::optional<Loss> loss = chosen_loss();
    if (!loss) return task;
    if (task.value_or(task_of(*loss)) == task_of(*loss)) return task_of(*loss);
    throw InvalidInput(fmt::format("the {} is not for a {}", name_of(*loss), task_));
  }

  /// Each item of --class-weight is CLASS=WEIGHT, or the only one is "balanced".
  void set_class_weights(const nn::TableTargets& targets) {
    if (class_weights_.empty()) return;
    require(!targets.labels.empty(), "--class-weight needs a column of classes");
    options_.balance_classes = class_weights_ == std::vector<std::string>{"balanced"};
    if (options_.balance_classes) return;
    options_.class_weights.assign(targets.names.size(), 1);
    std::set<std::ptrdiff_t> named;
    for (const std::string& item : class_weights_) {
      const std::size_t equals = item.rfind('=');
      const std::string name = item.substr(0, equals);
      const auto plain = targets.class_numbers.find(name);
      const std::ptrdiff_t number =
          plain != targets.class_numbers.end()
              ? plain->second
              : std::ranges::find(targets.names, name) - targets.names.begin();
      if (equals == std::string::npos || number == std::ssize(targets.names) ||
          !named.insert(number).second) {
        throw InvalidInput(
            "--class-weight must be balanced, or CLASS=WEIGHT at most once for each class of the "
            "data, not " +
            nn::quote(item));
      }
      options_.class_weights[number] =
          read_number<double>("--class-weight", std::string_view(item).substr(equals + 1));
      check_in_range("a weight in --class-weight", allowed::kNotNegative,
                     options_.class_weights[number]);
    }
  }

  TrainResult train_with_progress(const Backend& backend, const Samples& samples,
                                  const std::stop_token& stop) const {
    ProgressBar progress("train");
    const int most = options_.training.max_epochs;
    return train(backend, samples, options_, stop, [&](std::size_t /*task*/, int epochs) {
      progress.update(static_cast<double>(epochs) / most,
                      fmt::format("epoch {} of at most {}", epochs, most));
    });
  }

  void print_summary(const TrainResult& result) const {
    const FitResult& fit = result.fit;
    const Shape& shape = result.model.network.shape;
    std::string loss = name_of(shape.loss);
    loss.front() = static_cast<char>(std::toupper(loss.front()));
    if (!shape.is_classifier() && options_.standardise) {
      loss += shape.loss == Loss::squared ? " over the variance" : " of the scaled responses";
    }
    fmt::print("Wrote {} with the weights of epoch {} of {}.\n", out_, fit.kept_epoch,
               fit.history.size());
    fmt::print("{}: {:.4g} in training", loss, fit.training_loss);
    if (result.validation_rows > 0) {
      fmt::print(", {:.4g} on the {} rows {}.\n", fit.validation_loss, result.validation_rows,
                 validation_path_.empty() ? "held out" : "that count in " + validation_path_);
    } else {
      fmt::print("; no rows were held out.\n");
    }
  }

  static void print_warnings(const FitResult& fit) {
    std::fflush(stdout);
    if (fit.collapsed) {
      fmt::print(
          stderr,
          "mlpfleet: warning: the network collapsed: it predicts the same for every row. "
          "The inputs may say nothing of the target, or --learning-rate or --l1 is too high\n");
    } else if (fit.cut_short) {
      fmt::print(
          stderr,
          "mlpfleet: warning: the network had not converged after {} epochs; raise --epochs\n",
          fit.history.size());
    }
  }

  std::string data_path_;
  std::string out_;
  std::string task_ = "auto";
  std::string validation_path_;
  std::string loss_;
  std::optional<float> huber_delta_;
  std::vector<std::string> class_weights_;
  DataChoice data_;
  TrainOptions options_;
  BackendChoice backend_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace mlpfleet::tool

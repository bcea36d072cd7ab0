#include "mlpfleet/train.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <optional>
#include <set>

#include "mlpfleet/model_file.hpp"
#include "nn/categories.hpp"
#include "support/require.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_destination.hpp"
#include "tool/commands/progress.hpp"
#include "tool/commands/read_number.hpp"
#include "tool/commands/task_choice.hpp"
#include "tool/commands/training_data.hpp"
#include "tool/commands/training_options.hpp"

namespace mlpfleet::tool {
namespace {

/// Which inputs, before any ramps, reach the networks with some weight.
std::vector<bool> inputs_with_effect(const Model& model, std::size_t inputs) {
  std::vector<bool> has_effect(inputs);
  for (const Ramp& ramp : model.ramps) has_effect[ramp.input] = true;
  for (std::size_t at = 0; model.ramps.empty() && at < model.network.shape.bias_offset(0); ++at) {
    if (model.network.parameters[at] != 0) has_effect[at % inputs] = true;
  }
  return has_effect;
}

void name_constant_inputs(const Model& model) {
  std::vector<int> firsts{0};
  for (const ColumnEncoding& encoding : model.encodings)
    firsts.push_back(firsts.back() + static_cast<int>(encoding.inputs()));
  const std::vector<bool> has_effect = inputs_with_effect(model, firsts.back());
  std::vector<std::string> names;
  for (std::size_t column = 0; column < model.encodings.size(); ++column) {
    const auto inputs = has_effect.begin();
    if (std::count(inputs + firsts[column], inputs + firsts[column + 1], true) == 0)
      names.push_back(nn::quote(model.input_names[column]));
  }
  if (!names.empty())
    fmt::print(stderr, "Constant up to rounding, and so without effect: {}.\n", listed(names));
}

class TrainCommand final : public Command {
 public:
  std::vector<Option> options() override {
    const std::vector<Option> own = {
        {"DATA", &data_path_, "A CSV file, or - for standard input", kRequired},
        {"--target", &data_.targets,
         "The column to predict; or several, as probabilities or responses", kRequired},
        {"--out", &out_, "The safetensors file to write", kRequired},
        {"--ensemble", Preset{[this] { options_ = ensemble_options(); }},
         "Average several networks, each of which holds out a fifth of the rows. It has defaults "
         "of its own"},
        {"--task", &task_, "classification, regression, or auto to tell by the targets"},
        {"--inputs", &data_.inputs, "The input columns (default: all others, but for ids)"},
        {"--ignore", &data_.ignored, "Columns to leave out"},
        {"--categorical", &data_.categorical,
         "Columns to take as categories, although they hold numbers"},
        {"--max-categories", &options_.max_categories,
         "Of each column; the rarer ones share an input"},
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
    const bool has_fraction = options_.validation_fraction != TrainOptions().validation_fraction;
    require(validation_path_.empty() || !has_fraction,
            "give --validation or --validation-data, not both");
    require(
        !options_.ensemble || (validation_path_.empty() && !has_fraction),
        "--ensemble holds its own rows out, and takes neither --validation nor --validation-data");
    options_.on_columns = print_column_notes;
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
    result.model.output_names = data.targets.names;
    name_targets(result.model, data.target_names);
    result.model.numbered_columns = data.numbered_columns;
    result.model.label_type = data.targets.label_type;
    save_model(result.model, out_);
    name_constant_inputs(result.model);
    print_summary(result, !data.weights.empty() || !class_weights_.empty());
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
    const nn::CategoryIndex classes(targets.names);
    std::set<std::size_t> named;
    for (const std::string& item : class_weights_) {
      const std::size_t equals = item.rfind('=');
      const std::size_t number = classes.find(std::string_view(item).substr(0, equals));
      if (equals == std::string::npos || number == targets.names.size() ||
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
    const int most =
        resolved_settings(
            options_, task_of(samples.loss),
            std::visit([](auto span) { return span.size(); }, samples.inputs) / samples.columns)
            .max_epochs;
    return train(backend, samples, options_, stop, [&](std::size_t /*task*/, int epochs) {
      progress.update(static_cast<double>(epochs) / most,
                      fmt::format("epoch {} of at most {}", epochs, most));
    });
  }

  void print_summary(const TrainResult& result, bool is_weighted) const {
    const FitResult& fit = result.fit;
    const Shape& shape = result.model.network.shape;
    std::string loss = name_of(shape.loss);
    loss.front() = static_cast<char>(std::toupper(loss.front()));
    if (!shape.is_classifier() && options_.standardise) {
      loss += shape.loss == Loss::squared ? " over the variance" : " of the scaled responses";
    }
    std::string rows =
        fmt::format("the {} rows {}", result.validation_rows,
                    validation_path_.empty() ? "held out" : "that count in " + validation_path_);
    if (options_.ensemble) {
      fmt::print("Wrote {} with {} networks.\n", out_, result.model.other_members.size() + 1);
      rows =
          fmt::format("the {} rows, each by the networks that held it out", result.validation_rows);
    } else {
      fmt::print("Wrote {} with the weights of epoch {} of {}.\n", out_, fit.kept_epoch,
                 fit.history.size());
    }
    fmt::print("{}: {:.4g} in training", loss, fit.training_loss);
    if (result.validation_rows == 0) {
      fmt::print("; no rows were held out.\n");
      return;
    }
    fmt::print(", {:.4g} {}.\n", fit.validation_loss,
               result.validation_score ? "held out" : "on " + rows);
    if (!result.validation_score) return;
    fmt::print("{}{}: {:.4f} on {}.\n", shape.is_classifier() ? "Accuracy" : "R²",
               is_weighted ? ", weighted" : "", *result.validation_score, rows);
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

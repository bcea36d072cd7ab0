#include "mlpfleet/train.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <sstream>

#include "mlpfleet/model_file.hpp"
#include "nn/table/bookkeeping.hpp"
#include "nn/table/samples.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_destination.hpp"
#include "tool/commands/progress.hpp"
#include "tool/commands/table_choice.hpp"
#include "tool/commands/training_options.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kMostListed = 12;

/// Each argument is one column's name, or else several with commas between them.
std::vector<std::size_t> columns_named(const nn::Table& table,
                                       const std::vector<std::string>& arguments) {
  std::vector<std::size_t> columns;
  for (const std::string& argument : arguments) {
    if (table.find(argument) || argument.find(',') == std::string::npos) {
      columns.push_back(table.column(argument));
      continue;
    }
    std::istringstream names(argument);
    for (std::string name; std::getline(names, name, ',');) columns.push_back(table.column(name));
  }
  return columns;
}

/// A table's only input stays, as the x of a curve may well count 1, 2, 3, ...
void leave_out_row_numbers(const nn::Table& table, std::vector<std::size_t>& inputs) {
  for (auto input = inputs.begin(); input != inputs.end() && inputs.size() > 1;) {
    const nn::Certainty certainty = nn::numbers_the_rows(table, *input);
    const std::string name = nn::quote(table.names()[*input]);
    if (certainty == nn::Certainty::yes) {
      fmt::print(stderr, "Leaving out {}, which numbers the rows; --keep-row-numbers keeps it.\n",
                 name);
    } else if (certainty == nn::Certainty::perhaps) {
      fmt::print(stderr, "mlpfleet: warning: if {} only numbers the rows, --ignore it\n", name);
    }
    input = certainty == nn::Certainty::yes ? inputs.erase(input) : input + 1;
  }
}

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
        {"--target", &targets_, "The column to predict; or several, as probabilities or responses",
         kRequired},
        {"--out", &out_, "The safetensors file to write", kRequired},
        {"--task", &task_, "classification, regression, or auto to tell by the targets"},
        {"--inputs", &inputs_, "The input columns (default: all others, but for row numbers)"},
        {"--ignore", &ignored_, "Columns to leave out"},
        {"--hidden", CommaList<int>{&options_.hidden},
         fmt::format("The hidden layers' widths (default: {})", fmt::join(options_.hidden, ","))},
        {"--validation", &options_.validation_fraction, "The share of rows to hold out"},
        {"--no-standardise", Negated{&options_.standardise}, "Train on the values as they are"},
        {"--seed", &options_.seed,
         "Of the split, the initial weights and the batch order (default: 0)"},
        {"--keep-na", &table_.keep_na, "Take NA, NULL, ? and the like for names of classes"},
        {"--keep-row-numbers", &keep_row_numbers_, "Train on columns that look like ids too"},
        {"--keep-totals", &keep_totals_, "Train on rows that look like totals or averages too"},
    };
    return backend_.after(table_.after(with_training_options(own, options_.training)));
  }

  void run(std::stop_token stop) override {
    check_model_destination(out_);
    const auto backend = backend_.make();
    const TrainingData data = read_data();
    const Samples samples{.columns = static_cast<int>(data.input_names.size()),
                          .inputs = data.inputs,
                          .outputs = static_cast<int>(data.targets.names.size()),
                          .labels = data.targets.labels,
                          .targets = data.targets.values,
                          .loss = usual_loss(data.targets.task)};
    announce(data);

    TrainResult result = train_with_progress(*backend, samples, stop);
    if (stop.stop_requested()) return;
    result.model.input_names = data.input_names;
    result.model.output_names = data.targets.names;
    result.model.label_type = data.targets.label_type;
    save_model(result.model, out_);
    name_constant_inputs(result.model);
    print_summary(result);
    print_warnings(result.fit);
  }

 private:
  struct TrainingData {
    std::vector<std::string> input_names;
    std::vector<double> inputs;
    nn::TableTargets targets;
  };

  [[nodiscard]] std::optional<TaskKind> task() const {
    if (task_ == "classification") return TaskKind::classification;
    if (task_ == "regression") return TaskKind::regression;
    if (task_ == "auto") return std::nullopt;
    throw InvalidInput("--task must be classification, regression or auto, not " +
                       nn::quote(task_));
  }

  /// Says what it leaves out.
  [[nodiscard]] nn::Table read_table() const {
    nn::Table table = table_.read(data_path_);
    const std::vector<std::size_t> summaries =
        keep_totals_ ? std::vector<std::size_t>() : nn::summary_rows(table);
    if (summaries.empty()) return table;
    std::vector<std::size_t> lines;
    for (const std::size_t row : summaries) lines.push_back(table.line(row));
    lines.resize(std::min(lines.size(), kMostListed));
    fmt::print(stderr, "Leaving out totals or averages on line{} {}{}; --keep-totals keeps them.\n",
               lines.size() > 1 ? "s" : "", fmt::join(lines, ", "),
               lines.size() < summaries.size() ? ", ..." : "");
    table.remove_rows(summaries);
    return table;
  }

  [[nodiscard]] TrainingData read_data() const {
    const std::optional<TaskKind> chosen_task = task();
    const nn::Table table = read_table();
    const std::vector<std::size_t> targets = columns_named(table, targets_);
    std::vector<std::size_t> inputs = columns_named(table, inputs_);
    std::vector<bool> taken(table.names().size());
    for (const auto& columns : {targets, inputs, columns_named(table, ignored_)}) {
      for (const std::size_t column : columns) {
        if (taken[column]) {
          throw InvalidInput("column " + nn::quote(table.names()[column]) + " is given twice");
        }
        taken[column] = true;
      }
    }
    if (inputs.empty()) {
      inputs = table.named_columns();
      std::erase_if(inputs, [&](std::size_t column) { return taken[column]; });
      if (!keep_row_numbers_) leave_out_row_numbers(table, inputs);
    }
    if (inputs.empty()) throw InvalidInput(table.source() + " has no column left as an input");

    TrainingData data;
    for (const std::size_t column : inputs) {
      // Looking the name up refuses one that stands twice, and that `predict` could not match.
      data.input_names.push_back(table.names()[table.column(table.names()[column])]);
    }
    try {
      data.inputs = nn::read_numbers(table, inputs);
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::string(error.what()) + " (--ignore leaves a whole column out)");
    }
    data.targets = nn::read_targets(table, targets, chosen_task);
    check_names(data.input_names);
    check_names(data.targets.names);
    return data;
  }

  /// Shows how the file was understood. A misspelt class stands out by its count.
  static void announce(const TrainingData& data) {
    const nn::TableTargets& targets = data.targets;
    std::vector<std::string> outputs;
    for (std::size_t at = 0; at < std::min(targets.names.size(), kMostListed); ++at) {
      outputs.push_back(nn::quote(targets.names[at]));
      if (targets.labels.empty()) continue;
      outputs.back() +=
          fmt::format(" ({})", std::count(targets.labels.begin(), targets.labels.end(), at));
    }
    if (targets.names.size() > kMostListed)
      outputs.push_back(fmt::format("... {} in all", targets.names.size()));
    fmt::print(stderr, "{} rows, {} inputs; {} {}\n", data.inputs.size() / data.input_names.size(),
               data.input_names.size(),
               targets.task == TaskKind::regression ? "regression of" : "classification into",
               fmt::join(outputs, ", "));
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
    if (!shape.is_classifier() && options_.standardise) loss += " over the variance";
    fmt::print("Wrote {} with the weights of epoch {} of {}.\n", out_, fit.kept_epoch,
               fit.history.size());
    fmt::print("{}: {:.4g} in training", loss, fit.training_loss);
    if (result.validation_rows > 0) {
      fmt::print(", {:.4g} on the {} rows held out.\n", fit.validation_loss,
                 result.validation_rows);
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
  std::vector<std::string> targets_;
  std::vector<std::string> inputs_;
  std::vector<std::string> ignored_;
  TrainOptions options_;
  bool keep_row_numbers_ = false;
  bool keep_totals_ = false;
  TableChoice table_;
  BackendChoice backend_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace mlpfleet::tool

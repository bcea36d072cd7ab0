#include "tool/commands/training_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "mlpfleet/model_file.hpp"
#include "nn/table/bookkeeping.hpp"

namespace mlpfleet::tool {
namespace {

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

/// Looking a name up refuses one that stands twice, and that another table could not match.
std::vector<std::string> names_of(const nn::Table& table, nn::Columns columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns)
    names.push_back(table.names()[table.column(table.names()[column])]);
  return names;
}

/// Shows how the file was understood. A misspelt class stands out by its count.
void announce(const TrainingData& data) {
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

}  // namespace

Samples TrainingData::samples(Loss loss) const {
  return {.columns = static_cast<int>(input_names.size()),
          .inputs = inputs,
          .outputs = static_cast<int>(targets.names.size()),
          .labels = targets.labels,
          .targets = targets.values,
          .loss = loss,
          .weights = weights};
}

nn::Table DataChoice::read_table(const std::string& path) const {
  nn::Table file = table.read(path);
  const std::vector<std::size_t> summaries =
      keep_totals ? std::vector<std::size_t>() : nn::summary_rows(file);
  if (summaries.empty()) return file;
  std::vector<std::size_t> lines;
  for (const std::size_t row : summaries) lines.push_back(file.line(row));
  lines.resize(std::min(lines.size(), kMostListed));
  fmt::print(stderr, "Leaving out totals or averages on line{} {}{}; --keep-totals keeps them.\n",
             lines.size() > 1 ? "s" : "", fmt::join(lines, ", "),
             lines.size() < summaries.size() ? ", ..." : "");
  file.remove_rows(summaries);
  return file;
}

std::vector<std::size_t> DataChoice::input_columns(const nn::Table& file) const {
  std::vector<std::size_t> chosen = columns_named(file, inputs);
  std::vector<std::size_t> others = columns_named(file, ignored);
  if (!weights.empty()) others.push_back(file.column(weights));
  std::vector<bool> taken(file.names().size());
  for (const auto& columns : {columns_named(file, targets), chosen, others}) {
    for (const std::size_t column : columns) {
      if (taken[column])
        throw InvalidInput("column " + nn::quote(file.names()[column]) + " is given twice");
      taken[column] = true;
    }
  }
  if (chosen.empty()) {
    chosen = file.named_columns();
    std::erase_if(chosen, [&](std::size_t column) { return taken[column]; });
    if (!keep_row_numbers) leave_out_row_numbers(file, chosen);
  }
  if (chosen.empty()) throw InvalidInput(file.source() + " has no column left as an input");
  return chosen;
}

TrainingData DataChoice::read(const std::string& path, std::optional<TaskKind> task) const {
  const nn::Table file = read_table(path);
  const std::vector<std::size_t> of_targets = columns_named(file, targets);
  const std::vector<std::size_t> of_inputs = input_columns(file);
  TrainingData data{names_of(file, of_inputs), names_of(file, of_targets)};
  try {
    data.inputs = nn::read_numbers(file, of_inputs);
  } catch (const InvalidInput& error) {
    throw InvalidInput(std::string(error.what()) + " (--ignore leaves a whole column out)");
  }
  data.targets = nn::read_targets(file, of_targets, task);
  if (!weights.empty()) data.weights = nn::read_weights(file, file.column(weights));
  check_names(data.input_names);
  check_names(data.targets.names);
  announce(data);
  return data;
}

TrainingData DataChoice::read_validation(const std::string& path,
                                         const TrainingData& training) const {
  const nn::Table file = read_table(path);
  const auto columns_of = [&](const std::vector<std::string>& names) {
    std::vector<std::size_t> columns;
    for (const std::string& name : names) columns.push_back(file.column(name));
    return columns;
  };
  TrainingData data{
      training.input_names, training.target_names,
      nn::read_numbers(file, columns_of(training.input_names)),
      nn::read_targets_like(training.targets, file, columns_of(training.target_names))};
  if (weights.empty()) return data;
  if (const auto column = file.find(weights)) {
    data.weights = nn::read_weights(file, *column);
  } else {
    fmt::print(stderr, "{} has no column {}, so its rows count equally.\n", file.source(),
               nn::quote(weights));
  }
  return data;
}

}  // namespace mlpfleet::tool

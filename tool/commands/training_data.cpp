#include "tool/commands/training_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>

namespace mlpfleet::tool {
namespace {

/// Looking a name up refuses one that stands twice, and that another table could not match.
std::vector<std::string> names_of(const nn::Table& table, nn::Places columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns)
    names.push_back(table.names()[table.column(table.names()[column])]);
  return names;
}

/// Shows how the file was understood. A misspelt class stands out by its count.
void announce(const TrainingData& data, std::size_t rows) {
  const nn::TableTargets& targets = data.targets;
  std::vector<std::size_t> counts(targets.names.size());
  for (const std::int32_t label : targets.labels) ++counts[label];
  std::vector<std::string> outputs;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    outputs.push_back(nn::quote(targets.names[at]) +
                      (targets.labels.empty() ? "" : fmt::format(" ({})", counts[at])));
  }
  fmt::print(stderr, "{} rows; {} {}\n", rows,
             targets.task == TaskKind::regression ? "regression of" : "classification into",
             listed(outputs));
}

}  // namespace

Samples TrainingData::samples(Loss loss) const {
  return {.columns = static_cast<int>(inputs.columns.size()),
          .inputs = inputs.values(),
          .outputs = static_cast<int>(targets.names.size()),
          .labels = targets.labels,
          .targets = targets.values,
          .loss = loss,
          .weights = weights,
          .described = inputs.columns};
}

nn::Table DataChoice::read_table(const std::string& path) const {
  nn::Table file = nn::Table::read(path, table.options());
  RowFilter filter(keep_totals);
  filter.apply(file, columns_named(file, targets));
  filter.report();
  if (file.rows() == 0) throw InvalidInput(file.source() + " has no row with a target");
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
  }
  if (chosen.empty()) throw InvalidInput(file.source() + " has no column left as an input");
  return chosen;
}

TrainingData DataChoice::read(const std::string& path, std::optional<TaskKind> task) const {
  const nn::Table file = read_table(path);
  const std::vector<std::size_t> of_targets = columns_named(file, targets);
  const std::vector<std::size_t> of_inputs = input_columns(file);
  const ColumnUse use =
      keep_row_numbers || !inputs.empty() ? ColumnUse::kept : ColumnUse::automatic;
  std::vector<Column> columns;
  for (std::string& name : names_of(file, of_inputs)) columns.push_back({std::move(name), {}, use});
  for (const std::size_t place : columns_named(file, categorical)) {
    const auto input = std::ranges::find(of_inputs, place);
    if (input == of_inputs.end())
      file.refuse_column(place, "--categorical names it, but it is no input");
    columns[input - of_inputs.begin()].use = ColumnUse::categories;
  }
  // The targets come first, so that what their reading needs is free again before the inputs' turn.
  TrainingData data{.target_names = names_of(file, of_targets),
                    .targets = nn::read_targets(file, of_targets, task)};
  data.inputs = nn::read_inputs(file, of_inputs, std::move(columns));
  if (!weights.empty()) data.weights = nn::read_weights(file, file.column(weights));
  if (table.no_header) data.numbered_columns = static_cast<int>(file.names().size());
  announce(data, file.rows());
  return data;
}

TrainingData DataChoice::read_validation(const std::string& path,
                                         const TrainingData& training) const {
  const nn::Table file = read_table(path);
  // A column that it lacks is refused later, unless the training leaves that one out.
  std::vector<std::size_t> places;
  std::vector<Column> columns;
  for (const Column& column : training.inputs.columns) {
    const std::optional<std::size_t> place = file.find(column.name);
    if (!place) continue;
    places.push_back(*place);
    columns.push_back({column.name, {}, column.texts.empty() ? column.use : ColumnUse::categories});
  }
  if (places.empty()) throw InvalidInput(file.source() + " has none of the training data's inputs");
  TrainingData data{
      training.target_names, nn::read_inputs(file, places, std::move(columns)),
      nn::read_targets_like(training.targets, file, columns_named(file, training.target_names))};
  if (weights.empty()) return data;
  if (const auto column = file.find(weights)) {
    data.weights = nn::read_weights(file, *column);
  } else {
    fmt::print(stderr, "{} has no column {}, so its rows count equally.\n", file.source(),
               nn::quote(weights));
  }
  return data;
}

void print_column_notes(std::span<const ColumnNote> notes) {
  using Kind = ColumnNote::Kind;
  // Columns that fared alike share a line.
  std::vector<std::string> texts;
  std::map<std::string, std::vector<std::string>> names;
  for (const ColumnNote& note : notes) {
    const char* const way_out = note.kind == Kind::identifier ? "; --keep-row-numbers keeps it"
                                : note.kind == Kind::doubtful_numbers ? "; if so, --ignore it"
                                                                      : "";
    const auto [entry, is_new] =
        names.try_emplace(note.text.empty() ? "numbers" : note.text + way_out);
    if (is_new) texts.push_back(entry->first);
    entry->second.push_back(nn::quote(note.name));
  }
  for (const std::string& text : texts) fmt::print(stderr, "  {}: {}\n", listed(names[text]), text);
}

}  // namespace mlpfleet::tool

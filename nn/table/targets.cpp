#include "nn/table/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "mlpfleet/error.hpp"
#include "mlpfleet/train.hpp"
#include "nn/categories.hpp"
#include "nn/cells.hpp"
#include "nn/table/unicode.hpp"

namespace mlpfleet::nn {
namespace {

/// Up to this many whole numbers are taken for classes.
constexpr std::size_t kFewClasses = 20;

bool is_whole(double value) { return value == std::trunc(value); }

/// Classes are text, so that 1.1 and 1.10, or 007 and 07, stay apart. But programs write a whole
/// number as 1 or as 1.0 by chance, so this drops such a fraction, and the sign of 0.
std::string_view class_key(const Table& table, std::size_t row, std::size_t column) {
  std::string_view label = table.label(row, column);
  const std::size_t mark = label.find_last_not_of('0');
  if (mark < label.size() - 1 && (label[mark] == '.' || label[mark] == ',')) {
    const std::string_view whole = label.substr(0, mark);
    if (is_digits(whole) && table.try_number(row, column) == parse_number(whole)) label = whole;
  }
  return label == "-0" ? "0" : label;
}

/// Numbers the classes in their own order, so that the order of the rows does not matter.
TableTargets read_classes(const Table& table, std::size_t column) {
  struct Class {
    std::string_view name;  ///< Its shortest spelling.
    std::optional<double> value;
    std::int32_t number = 0;
  };
  std::map<std::string_view, Class> classes;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view name = table.text(row, column);
    const auto [entry, is_new] = classes.try_emplace(class_key(table, row, column), Class{name});
    if (is_new) entry->second.value = table.try_number(row, column);
    if (name.size() < entry->second.name.size()) entry->second.name = name;
    if (classes.size() > kMaxWidth) {
      table.refuse_column(column, fmt::format("it is over the limit of {} classes", kMaxWidth));
    }
  }
  if (classes.size() < 2) table.refuse_column(column, "all rows are of one class");

  std::vector<Class*> ordered;
  for (auto& entry : classes) ordered.push_back(&entry.second);
  if (std::ranges::all_of(ordered, [](Class* c) { return c->value && !std::isnan(*c->value); })) {
    std::stable_sort(ordered.begin(), ordered.end(),
                     [](Class* a, Class* b) { return *a->value < *b->value; });
  }
  TableTargets targets;
  for (Class* const next : ordered) {
    next->number = static_cast<std::int32_t>(targets.names.size());
    targets.names.emplace_back(next->name);
  }
  targets.label_type = label_type_of(targets.names);
  for (std::size_t row = 0; row < table.rows(); ++row)
    targets.labels.push_back(classes.at(class_key(table, row, column)).number);
  return targets;
}

TableTargets by_column(const Table& table, Places columns, TaskKind task,
                       std::vector<double> values) {
  TableTargets targets{.task = task, .values = std::move(values)};
  for (const std::size_t column : columns) targets.names.push_back(table.names()[column]);
  return targets;
}

/// Text is taken for classes unless it looks like misspelt classes, or like amounts such as "$12".
void check_plausible(const Table& table, std::size_t column, const TableTargets& targets) {
  constexpr const char* kWayOut = "if each is a class of its own, pass --task classification";
  if (targets.names.size() > std::max(kFewClasses, table.rows() / 2)) {
    table.refuse_column(
        column, fmt::format("its {} different values, such as {}, are not plain numbers; {}",
                            targets.names.size(), quote(targets.names.front()), kWayOut));
  }
  std::map<std::string, std::string_view> spellings;
  for (const std::string_view name : targets.names) {
    const auto [first, is_new] = spellings.emplace(
        folded(name.substr(0, name.find_last_not_of('.') + 1), Likeness::looks), name);
    if (is_new) continue;
    table.refuse_column(
        column, fmt::format("{} and {} differ only in letter case, Unicode form or punctuation; {}",
                            quote(first->second), quote(name), kWayOut));
  }
}

/// The first row that spells a number of an earlier row in another way, as 1.10 does 1.1. Different
/// digits alone, as in 007 and 07, leave no doubt that they are different codes.
std::optional<std::size_t> second_spelling(const Table& table, std::size_t column,
                                           const std::vector<double>& values) {
  const auto is_code = [](std::string_view key) { return is_digits(key) && key.front() != '+'; };
  std::map<double, std::string_view> spellings;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::string_view key = class_key(table, row, column);
    const std::string_view first = spellings.try_emplace(values[row], key).first->second;
    if (first != key && !(is_code(first) && is_code(key))) return row;
  }
  return std::nullopt;
}

bool has_leading_zeros(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.text(row, column);
    if (cell.size() > 1 && cell.front() == '0' && is_digits(cell)) return true;
  }
  return false;
}

TaskKind task_for_numbers(const Table& table, std::size_t column,
                          const std::vector<double>& values) {
  constexpr const char* kWayOut = "pass --task classification or --task regression";
  std::vector<double> different = values;
  std::sort(different.begin(), different.end());
  different.erase(std::unique(different.begin(), different.end()), different.end());
  if (different.size() > std::max<std::size_t>(2, table.rows() / 2)) return TaskKind::regression;

  const bool whole = std::all_of(different.begin(), different.end(), is_whole);
  if (different.size() <= kFewClasses) {
    if (const auto row = second_spelling(table, column, values)) {
      table.refuse(
          *row, column,
          fmt::format("is another class than an earlier cell, but the same number; {}", kWayOut));
    }
    return whole ? TaskKind::classification : TaskKind::regression;
  }
  const double first = different.front();
  const bool are_numbered = (first == 0 || first == 1) &&
                            different.back() - first + 1 == static_cast<double>(different.size());
  if (!whole || !(are_numbered || has_leading_zeros(table, column))) return TaskKind::regression;
  table.refuse_column(column, fmt::format("the numbers {} to {} could be classes or amounts; {}",
                                          first, different.back(), kWayOut));
}

/// A few words among many numbers are more likely slips than classes.
bool is_mostly_numbers(const Table& table, std::size_t column) {
  std::size_t numbers = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    numbers += parse_number(table.text(row, column)) ? 1 : 0;
  }
  return 2 * numbers > table.rows();
}

TableTargets from_one_column(const Table& table, std::size_t column, std::optional<TaskKind> task) {
  if (task == TaskKind::classification) return read_classes(table, column);
  if (!task && !is_mostly_numbers(table, column)) {
    TableTargets targets = read_classes(table, column);
    check_plausible(table, column, targets);
    return targets;
  }
  std::vector<double> values = read_numbers(table, {&column, 1});
  if (!task && task_for_numbers(table, column, values) == TaskKind::classification) {
    return read_classes(table, column);
  }
  return by_column(table, {&column, 1}, TaskKind::regression, std::move(values));
}

TableTargets from_several_columns(const Table& table, Places columns,
                                  std::optional<TaskKind> task) {
  std::vector<double> values = read_numbers(table, columns);
  std::vector<std::size_t> misfits;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!are_probabilities(
            std::span<const double>(&values[row * columns.size()], columns.size()))) {
      misfits.push_back(row);
    }
  }
  if (!task)
    task = 2 * misfits.size() < table.rows() ? TaskKind::classification : TaskKind::regression;
  if (task == TaskKind::classification && !misfits.empty()) {
    table.refuse(misfits.front(), columns.front(),
                 "and the row's other targets are not probabilities: at least 0, with a sum of 1");
  }
  return by_column(table, columns, *task, std::move(values));
}

}  // namespace

double read_number(const Table& table, std::size_t row, std::size_t column) {
  if (const std::optional<bool> truth = parse_truth(table.text(row, column))) return *truth ? 1 : 0;
  const double value = table.number(row, column);
  if (std::abs(value) > std::numeric_limits<float>::max())
    table.refuse(row, column, "is too large for fp32");
  return value;
}

std::vector<double> read_numbers(const Table& table, Places columns) {
  std::vector<double> values;
  values.reserve(table.rows() * columns.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : columns) values.push_back(read_number(table, row, column));
  }
  return values;
}

std::vector<std::size_t> rows_without_targets(const Table& table, Places columns) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (std::ranges::any_of(columns,
                            [&](std::size_t column) { return table.lacks_label(row, column); }))
      rows.push_back(row);
  }
  return rows;
}

TableTargets read_targets(const Table& table, Places columns, std::optional<TaskKind> task) {
  return columns.size() == 1 ? from_one_column(table, columns.front(), task)
                             : from_several_columns(table, columns, task);
}

TableTargets read_targets_like(const TableTargets& known, const Table& table, Places columns) {
  if (known.task == TaskKind::regression || columns.size() > 1)
    return read_targets(table, columns, known.task);
  const CategoryIndex index(known.names);
  TableTargets targets{.names = known.names};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::size_t label = index.find(table.label(row, columns.front()));
    if (label == known.names.size())
      table.refuse(row, columns.front(), "is no class of the training data");
    targets.labels.push_back(static_cast<std::int32_t>(label));
  }
  return targets;
}

std::vector<double> read_weights(const Table& table, std::size_t column) {
  std::vector<double> weights = read_numbers(table, {&column, 1});
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] < 0) table.refuse(row, column, "is negative, and so no weight");
  }
  return weights;
}

}  // namespace mlpfleet::nn

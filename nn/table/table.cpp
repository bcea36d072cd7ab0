#include "nn/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/cells.hpp"
#include "nn/table/decimal_marks.hpp"
#include "nn/table/records.hpp"
#include "nn/table/table_reader.hpp"
#include "nn/table/unicode.hpp"

namespace mlpfleet::nn {

Table Table::read(const std::filesystem::path& path, const TableOptions& options) {
  return TableReader(path, options).read_all();
}

Table::Table(std::string bytes, std::string source, TableOptions options)
    : Table(TableReader(std::move(bytes), std::move(source), std::move(options)).read_all()) {}

void Table::add_row(const Record& record) {
  rows_.push_back({record.line, static_cast<std::uint32_t>(rows_.size() * names_.size())});
  std::size_t cell = rows_.back().first_cell;
  for (std::size_t column = 0; column < names_.size(); ++column, ++cell) {
    if (cell % kCellsToAStart == 0) starts_.push_back(static_cast<std::uint32_t>(cells_.size()));
    (cells_ += record[column]) += '\0';
  }
}

void Table::remove_rows(const std::vector<std::size_t>& rows) {
  for (const std::size_t row : rows) rows_[row].line = 0;
  std::erase_if(rows_, [](const RowStart& row) { return row.line == 0; });
}

std::vector<std::size_t> Table::named_columns() const {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (!names_[column].empty()) {
      columns.push_back(column);
    } else if (column > 0) {
      for (std::size_t row = 0; row < rows(); ++row) {
        if (!text(row, column).empty()) refuse(row, column, "stands in a column without a name");
      }
    }
  }
  return columns;
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  const auto [first, last] = by_name_.equal_range(folded(name, Likeness::letters));
  if (first == last) return std::nullopt;
  const auto second = std::next(first);
  if (second == last) return first->second;
  const auto exact = [&](const auto& entry) { return names_[entry.second] == name; };
  if (std::count_if(first, last, exact) == 1) return std::find_if(first, last, exact)->second;
  throw InvalidInput(source_ + ": columns " + std::to_string(first->second + 1) + " and " +
                     std::to_string(second->second + 1) + " are both named " + quote(name));
}

std::size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  constexpr std::size_t kMostListed = 12;
  std::string message = source_ + ": no column is named " + quote(name) +
                        (options_.header == Header::absent
                             ? "; without a header they are "
                             : "; the header on line " + std::to_string(first_line_) + " has ");
  for (std::size_t at = 0; at < std::min(names_.size(), kMostListed); ++at) {
    message += (at == 0 ? "" : ", ") + quote(names_[at]);
  }
  throw InvalidInput(names_.size() > kMostListed ? message + ", ..." : message);
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  const std::size_t cell = rows_[row].first_cell + column;
  const char* start = cells_.data() + starts_[cell / kCellsToAStart];
  for (std::size_t before = cell % kCellsToAStart; before > 0; --before)
    start += std::strlen(start) + 1;
  return start;
}

std::string_view Table::label(std::size_t row, std::size_t column) const {
  if (lacks_label(row, column)) refuse(row, column, "is a missing value");
  return text(row, column);
}

bool Table::lacks_label(std::size_t row, std::size_t column) const {
  return options_.keep_na ? text(row, column).empty() : marks_missing_value(text(row, column));
}

std::optional<double> Table::try_number(std::size_t row, std::size_t column) const {
  const std::string_view cell = text(row, column);
  if (decimal_marks_[column] == kContradictedMark) return std::nullopt;
  if (const char mark = decimal_marks_[column]) return parse_number(cell, mark);
  return ambiguous_mark(cell) == 0 ? parse_number(cell) : std::nullopt;
}

double Table::any_number(std::size_t row, std::size_t column) const {
  if (const auto value = try_number(row, column)) return *value;
  const std::string_view cell = text(row, column);
  if (marks_missing_value(cell)) refuse(row, column, "is a missing value");
  const std::string way_out =
      "; name the file's decimal mark, with --decimal point or --decimal comma";
  if (decimal_marks_[column] == kContradictedMark) {
    refuse(row, column,
           "stands among numbers that put the reading of earlier lines in doubt" + way_out);
  }
  if (ambiguous_mark(cell) != 0) refuse(row, column, "could hold decimals or thousands" + way_out);
  refuse(row, column,
         decimal_marks_[column] == ',' ? "is not a plain number, such as -1234,5"
                                       : "is not a plain number, such as -1234.5");
}

double Table::number(std::size_t row, std::size_t column) const {
  const double value = any_number(row, column);
  if (!std::isfinite(value)) refuse(row, column, "is not a finite number");
  return value;
}

std::int64_t Table::integer(std::size_t row, std::size_t column) const {
  const double value = number(row, column);
  if (value != std::trunc(value)) refuse(row, column, "is not a whole number");
  if (std::abs(value) >= 0x1p53) refuse(row, column, "is too large");
  return static_cast<std::int64_t>(value);
}

void Table::refuse(std::size_t row, std::size_t column, std::string_view reason) const {
  const std::string_view cell = text(row, column);
  throw InvalidInput(source_ + ", line " + std::to_string(line(row)) + ", column " +
                     (names_[column].empty() ? std::to_string(column + 1) : quote(names_[column])) +
                     ": " + (cell.empty() ? "the empty cell" : quote(cell)) + " " +
                     std::string(reason));
}

void Table::refuse_column(std::size_t column, const std::string& reason) const {
  throw InvalidInput(source_ + ", column " + quote(names_[column]) + ": " + reason);
}

}  // namespace mlpfleet::nn

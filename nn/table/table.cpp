#include "nn/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/table/decimal_marks.hpp"
#include "nn/table/encoding.hpp"
#include "nn/table/layout.hpp"
#include "nn/table/numbers.hpp"
#include "nn/table/records.hpp"
#include "support/files.hpp"

namespace mlpfleet::nn {
namespace {

/// A row of another length has lost or gained a separator, and its cells may have shifted.
void check_length(const Record& record, const Layout& layout) {
  const std::size_t width = layout.names.size();
  if (record.size() >= width && record.ends[width - 1] == record.text.size()) return;
  std::string message = "line " + std::to_string(record.line) + " has " +
                        std::to_string(record.size()) + (record.size() == 1 ? " cell" : " cells") +
                        ", but line " + std::to_string(layout.first_line) + " has " +
                        std::to_string(width);
  if (record.size() < width) {
    message += ": column " + quote(layout.names[record.size()]) + " is missing";
  }
  throw InvalidInput(message);
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Whole letters.
  std::string excerpt(text.substr(0, size));
  std::replace_if(
      excerpt.begin(), excerpt.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return '"' + excerpt + (size < text.size() ? "...\"" : "\"");
}

Table Table::read(const std::filesystem::path& path, const TableOptions& options) {
  if (path == "-")
    return {support::read_file(stdin, "standard input", kMaxTableBytes), "standard input", options};
  return {support::read_file(path, kMaxTableBytes), path.string(), options};
}

Table::Table(std::string bytes, std::string source, TableOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  try {
    const std::string text = to_utf8(std::move(bytes), options_.encoding);
    if (text.size() > kMaxTableBytes) throw InvalidInput("as UTF-8 it is over the limit of 2 GiB");
    read_rows(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    for (std::size_t column = 0; column < names_.size(); ++column) {
      by_name_.emplace(folded(names_[column], Likeness::letters), column);
    }
  } catch (const InvalidInput& error) {
    throw InvalidInput(source_ + ": " + error.what());
  }
}

void Table::read_rows(std::string_view contents) {
  const Layout layout = find_layout(contents, options_.header);
  first_line_ = layout.first_line;
  names_ = layout.names;
  const std::uint32_t first_data_line = first_line_ + (options_.header == Header::absent ? 0 : 1);
  cells_.reserve(contents.size());
  bounds_.push_back(0);
  for_each_record(contents, layout.separator, first_line_, [&](const Record& record) {
    if (record.line < first_data_line || (record.text.empty() && names_.size() > 1)) return true;
    check_length(record, layout);
    rows_.push_back({record.line, static_cast<std::uint32_t>(bounds_.size() - 1)});
    const std::uint32_t start = bounds_.back();
    for (std::size_t cell = 0; cell < names_.size(); ++cell) {
      bounds_.push_back(start + record.ends[cell]);
    }
    cells_ += record.text;
    return true;
  });
  if (rows() == 0) throw InvalidInput("there are no rows below the header");
  decimal_marks_ = options_.decimal_mark == 0
                       ? find_decimal_marks(*this, layout.separator)
                       : std::vector<char>(names_.size(), options_.decimal_mark);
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
  return {cells_.data() + bounds_[cell], bounds_[cell + 1] - bounds_[cell]};
}

std::string_view Table::label(std::size_t row, std::size_t column) const {
  const std::string_view cell = text(row, column);
  if (cell.empty()) refuse(row, column, "is a missing value");
  if (!options_.keep_na && marks_missing_value(cell)) {
    refuse(row, column, "is a missing value; if it names a class, pass --keep-na");
  }
  return cell;
}

std::optional<double> Table::try_number(std::size_t row, std::size_t column) const {
  const std::string_view cell = text(row, column);
  if (const char mark = decimal_marks_[column]) return parse_number(cell, mark);
  return ambiguous_mark(cell) == 0 ? parse_number(cell) : std::nullopt;
}

double Table::any_number(std::size_t row, std::size_t column) const {
  if (const auto value = try_number(row, column)) return *value;
  const std::string_view cell = text(row, column);
  if (marks_missing_value(cell)) refuse(row, column, "is a missing value");
  if (ambiguous_mark(cell) != 0) {
    refuse(row, column,
           "could hold decimals or thousands; name the file's decimal mark, with --decimal point "
           "or --decimal comma");
  }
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

}  // namespace mlpfleet::nn

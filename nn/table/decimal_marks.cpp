#include "nn/table/decimal_marks.hpp"

#include <algorithm>
#include <cstdint>

#include "nn/cells.hpp"

namespace mlpfleet::nn {

/// A set of the two marks.
enum Marks : std::uint8_t { kNeither = 0, kPoint = 1, kComma = 2, kBoth = 3 };

namespace {

void include(Marks& marks, char mark) { marks = Marks(marks | (mark == '.' ? kPoint : kComma)); }

}  // namespace

/// What the cells of one column show.
struct DecimalMarks::Evidence {
  Marks decimal = kNeither;    ///< From cells that allow one reading only: 0.5, or 1.234,5.
  Marks ambiguous = kNeither;  ///< The marks in cells such as 1.234.
  bool groups = false;         ///< Some cell surely groups thousands.
  bool has_hundreds = false;   ///< Some cell is like 961, beside which 1.455 looks like 1455.
  char trusted = 0;  ///< The mark with which an earlier block's ambiguous cells were read.

  void add(std::string_view cell) {
    const auto is_mark = [](char c) { return c == '.' || c == ','; };
    const auto first = std::find_if(cell.begin(), cell.end(), is_mark);
    if (first == cell.end()) {
      has_hundreds |= cell.size() == 3U + cell.starts_with('-') && is_digits(cell);
    } else if (const char mark = ambiguous_mark(cell)) {
      include(ambiguous, mark);
    } else {
      const bool several = std::any_of(first + 1, cell.end(), is_mark);
      const bool is_news = several ? !groups || decimal == kNeither
                                   : (decimal & (*first == '.' ? kPoint : kComma)) == 0;
      if (!is_news || !parse_number(cell)) return;
      include(decimal, parse_number(cell, '.') ? '.' : ',');
      groups |= several;
    }
  }
};

DecimalMarks::DecimalMarks() = default;
DecimalMarks::~DecimalMarks() = default;

std::vector<char> DecimalMarks::after(const Table& table, char separator) {
  columns_.resize(table.names().size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      columns_[column].add(table.text(row, column));
    }
  }
  Marks of_file = kNeither;
  for (const Evidence& column : columns_) of_file = Marks(of_file | column.decimal);
  // Spreadsheets that write decimal commas also separate by semicolons or tabs.
  const bool points_are_usual = (separator != ';' && separator != '\t') || columns_.size() == 1;
  if (of_file == kNeither && points_are_usual) of_file = kPoint;

  std::vector<char> marks;
  for (Evidence& column : columns_) {
    Marks decimal = column.decimal;
    if (decimal == kNeither && !column.has_hundreds) decimal = of_file;
    const bool is_clear = (decimal == kPoint || decimal == kComma) &&
                          (column.groups || (column.ambiguous & ~decimal) == 0);
    const char mark = !is_clear ? '\0' : decimal == kPoint ? '.' : ',';
    if (column.trusted == 0 && column.ambiguous != kNeither) column.trusted = mark;
    marks.push_back(column.trusted != 0 && column.trusted != mark ? kContradictedMark : mark);
  }
  return marks;
}

}  // namespace mlpfleet::nn

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nn/cells.hpp"
#include "nn/table/records.hpp"

namespace mlpfleet::nn {

inline constexpr std::size_t kMaxTableBytes = std::size_t{2} << 30;
inline constexpr std::size_t kMaxTableColumns = 100'000;

enum class Header : std::uint8_t {
  unless_data,  ///< A first row that looks like data is refused.
  present,
  absent,  ///< The columns are named 1, 2, ...
};

/// What a file cannot always say of itself. Messages name these as the command's options.
struct TableOptions {
  std::string encoding = "UTF-8";
  char decimal_mark = 0;  ///< A point or a comma; 0 goes by the numbers in the table.
  Header header = Header::unless_data;
  bool keep_na = false;  ///< NA and the like may name a class.
};

/// A CSV file as people save it: any usual separator, decimal points or commas, a title above the
/// header, blank rows. Every fault throws `InvalidInput`, naming the file and the place.
class Table {
 public:
  /// A table has at least one row. The path "-" is standard input.
  static Table read(const std::filesystem::path& path, const TableOptions& options = {});
  /// `source` names the bytes in messages.
  Table(std::string bytes, std::string source, TableOptions options = {});

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const TableOptions& options() const { return options_; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  /// Where the row starts in the file.
  [[nodiscard]] std::size_t line(std::size_t row) const { return rows_[row].line; }
  /// Those with separators and nothing else, which are no rows.
  [[nodiscard]] const std::vector<std::uint32_t>& blank_lines() const { return blank_lines_; }
  void remove_rows(const std::vector<std::size_t>& rows);

  /// By column. A column of row names, as R and pandas write it, has an empty name.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// All columns but the row names and the blank ones.
  [[nodiscard]] std::vector<std::size_t> named_columns() const;

  /// Letter case, and a space for an underscore, matter only between columns that differ in nothing
  /// else.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Like `find`, for a column that must be there.
  [[nodiscard]] std::size_t column(std::string_view name) const;

  /// Without quotes and surrounding spaces. May be empty.
  [[nodiscard]] std::string_view text(std::size_t row, std::size_t column) const;
  /// Like `text`, but refuses a blank cell and the marks of a missing value, such as NA.
  [[nodiscard]] std::string_view label(std::size_t row, std::size_t column) const;
  [[nodiscard]] bool lacks_label(std::size_t row, std::size_t column) const;
  /// Nothing if the cell is not clearly a number. It may be infinite or NaN.
  [[nodiscard]] std::optional<double> try_number(std::size_t row, std::size_t column) const;
  /// May be infinite or NaN.
  [[nodiscard]] double any_number(std::size_t row, std::size_t column) const;
  /// Always finite.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;
  /// Takes 4096, 4096.0 and 1e+05 alike.
  [[nodiscard]] std::int64_t integer(std::size_t row, std::size_t column) const;

  /// Throws `FILE, line 7, column "n": "-3" REASON`.
  [[noreturn]] void refuse(std::size_t row, std::size_t column, std::string_view reason) const;
  [[noreturn]] void refuse_column(std::size_t column, const std::string& reason) const;

 private:
  friend class TableReader;
  /// A start for every cell would take twice the room of a table of single digits.
  static constexpr std::size_t kCellsToAStart = 4;

  Table() = default;
  void add_row(const Record& record);

  struct RowStart {
    std::uint32_t line;
    std::uint32_t first_cell;
  };

  std::string source_;
  TableOptions options_;
  std::uint32_t first_line_ = 0;
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> by_name_;  ///< Columns, by folded name.
  std::string cells_;                  ///< Every cell's text, row by row, each followed by a null.
  std::vector<std::uint32_t> starts_;  ///< In `cells_`.
  std::vector<RowStart> rows_;
  std::vector<std::uint32_t> blank_lines_;
  std::vector<char> decimal_marks_;  ///< By column; 0 where it is in doubt.
};

}  // namespace mlpfleet::nn

#include "sim/table/bookkeeping.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <string>

#include "sim/table/numbers.hpp"

namespace mlpfleet::sim {
namespace {

/// The words of "PassengerId" or "Unnamed: 0", in lower case.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : text) {
    const bool starts = !std::isalnum(before) || (std::islower(before) && std::isupper(letter));
    if (std::isalnum(letter) && starts) words.emplace_back();
    if (std::isalnum(letter)) words.back() += static_cast<char>(std::tolower(letter));
    before = letter;
  }
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool names_a_summary(std::string_view cell) {
  if (cell.empty() || std::isalpha(static_cast<unsigned char>(cell.front())) == 0) return false;
  const std::vector<std::string> words = words_of(cell);
  return is_among(words.front(), {"total", "totals", "subtotal"}) ||
         is_among(words.back(), {"total", "totals", "subtotal"}) ||
         (words.size() == 1 &&
          is_among(words.front(), {"sum", "all", "overall", "mean", "average", "avg", "median",
                                   "min", "max", "std", "sd"}));
}

/// The cell's number, or NaN.
double value_at(const Table& table, std::size_t row, std::size_t column) {
  return table.try_number(row, column).value_or(NAN);
}

/// Whether most of a row's numbers, other than 0, are the sums of their columns over the rows from
/// `first` to `end - 1`. Sums of rounded values may be a little off.
bool is_sum_of(const Table& table, std::size_t row, std::size_t first, std::size_t end) {
  int numbers = 0;
  int sums = 0;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const double total = value_at(table, row, column);
    if (!std::isfinite(total) || total == 0) continue;
    double sum = 0;
    int terms = 0;
    for (std::size_t other = first; other < end; ++other) {
      const double value = value_at(table, other, column);
      if (!std::isfinite(value) || value == 0) continue;
      sum += value;
      ++terms;
    }
    ++numbers;
    sums += terms >= 2 && std::abs(sum - total) <= 2e-3 * std::abs(total) ? 1 : 0;
  }
  return 2 * sums > numbers;
}

/// The first column in which a word such as "Total" stands, if there is one.
std::optional<std::size_t> summary_word(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (names_a_summary(table.text(row, column))) return column;
  }
  return std::nullopt;
}

/// A word that other rows share names a class or a group, as "average" may.
bool stands_once(const Table& table, std::size_t row, std::size_t column) {
  for (std::size_t other = 0; other < table.rows(); ++other) {
    if (other != row && table.text(other, column) == table.text(row, column)) return false;
  }
  return true;
}

/// Tells a row of sums from one that merely stands last without reading the whole table.
bool dwarfs_its_neighbour(const Table& table, std::size_t row, std::size_t neighbour) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const double beside = std::abs(value_at(table, neighbour, column));
    if (std::abs(value_at(table, row, column)) > beside * std::sqrt(table.rows()) / 2) return true;
  }
  return false;
}

bool has_the_name_of_an_id(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#";
  const bool counts = is_among(words.back(), {"index", "idx", "no", "nr", "num", "number"});
  return is_among(words.front(), {"id", "unnamed", "rowid", "rownames"}) || words.back() == "id" ||
         (words.size() == 1 && (counts || is_among(words.front(), {"row", "obs", "key"}))) ||
         (counts && is_among(words.front(), {"row", "obs", "record", "serial", "sample", "case"}));
}

}  // namespace

std::vector<std::size_t> summary_rows(const Table& table) {
  // Among fewer rows, one can be the sum of the others by chance.
  constexpr std::size_t kFewestRows = 8;
  constexpr std::size_t kLongestFooter = 8;
  std::vector<std::size_t> found;
  if (table.rows() < kFewestRows) return found;

  std::size_t first = 0;
  std::size_t end = table.rows();
  const auto is_named = [&](std::size_t row) {
    const std::optional<std::size_t> column = summary_word(table, row);
    return column && stands_once(table, row, *column);
  };
  const std::size_t footer = std::min(kLongestFooter, table.rows() / 2);
  while (table.rows() - end < footer && is_named(end - 1)) found.push_back(--end);
  // In any language, a row of sums begins the footer.
  for (std::size_t row = end - 1; row + 3 >= end && row >= kFewestRows - 1; --row) {
    if (!dwarfs_its_neighbour(table, row, row - 1) || !is_sum_of(table, row, 0, row)) continue;
    while (end > row) found.push_back(--end);
    break;
  }
  if (dwarfs_its_neighbour(table, 0, 1) && is_sum_of(table, 0, 1, end)) found.push_back(first++);
  // A subtotal closes the group that began after the last one.
  for (std::size_t row = first, group = first; row < end; ++row) {
    if (!summary_word(table, row)) continue;
    if (is_sum_of(table, row, group, row)) found.push_back(row);
    group = row + 1;
  }
  std::sort(found.begin(), found.end());
  return found;
}

bool numbers_the_rows(const Table& table, std::size_t column) {
  constexpr std::size_t kFewestRows = 10;
  std::vector<double> values;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    values.push_back(value_at(table, row, column));
    if (values.back() != std::trunc(values.back())) return false;
  }
  const bool in_order =
      std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater{});
  std::sort(values.begin(), values.end());
  const std::size_t different = std::unique(values.begin(), values.end()) - values.begin();
  if (has_the_name_of_an_id(table.names()[column])) return 2 * different > table.rows();

  const double first = values.front();
  const bool consecutive = different == table.rows() && different >= kFewestRows &&
                           values.back() - first + 1 == static_cast<double>(different);
  const bool are_years = first >= 1500 && values.back() <= 2200;
  return consecutive && (first == 0 || first == 1 || (in_order && !are_years));
}

}  // namespace mlpfleet::sim

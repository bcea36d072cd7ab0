#include "nn/table/summary_rows.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <string>

#include "nn/cells.hpp"

namespace mlpfleet::nn {
namespace {

bool names_a_total(std::string_view word) {
  return is_among(word, {"total", "totals", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis",
                         "ergebnis", "zwischensumme", "somme", "totale", "totaal", "suma"});
}

/// A word for a statistic may also be a name, as Max is.
bool may_name_a_summary(std::string_view cell) {
  if (is_among(cell, {"25%", "50%", "75%"})) return true;
  if (cell.empty() || std::isalpha(static_cast<unsigned char>(cell.front())) == 0) return false;
  const auto is_statistic = [](const std::string& word) {
    return names_a_total(word) ||
           is_among(word, {"all", "overall", "mean", "average", "avg", "mittelwert", "moyenne",
                           "median", "min", "minimum", "max", "maximum", "std", "stdev", "sd",
                           "deviation", "var", "variance", "count"});
  };
  const std::vector<std::string> words = words_of(cell);
  return is_statistic(words.front()) || is_statistic(words.back());
}

/// The cell's number, or NaN.
double value_at(const Table& table, std::size_t row, std::size_t column) {
  return table.try_number(row, column).value_or(NAN);
}

/// The finite values of a column in the rows from `first` to `end - 1`.
std::vector<double> values_in(const Table& table, std::size_t column, std::size_t first,
                              std::size_t end) {
  std::vector<double> values;
  for (std::size_t row = first; row < end; ++row) {
    if (const double value = value_at(table, row, column); std::isfinite(value)) {
      values.push_back(value);
    }
  }
  return values;
}

/// Whether a row holds the sums of the rows from `first` to `end - 1`: in most of its columns, or
/// beyond chance in one. Sums of rounded values may be a little off.
bool is_sum_of(const Table& table, std::size_t row, std::size_t first, std::size_t end) {
  constexpr std::size_t kBeyondChance = 7;
  int numbers = 0;
  int sums = 0;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const double total = value_at(table, row, column);
    if (!std::isfinite(total) || total == 0) continue;
    ++numbers;
    std::vector<double> terms = values_in(table, column, first, end);
    std::erase(terms, 0);
    const double error = std::abs(std::accumulate(terms.begin(), terms.end(), 0.0) / total - 1);
    if (terms.size() < 2 || error > 2e-3) continue;
    if (terms.size() >= kBeyondChance && std::ranges::min(terms) > 0 && error < 1e-6) return true;
    ++sums;
  }
  return 2 * sums > numbers;
}

bool is_a_statistic_of(std::vector<double> values, double cell) {
  if (values.size() < 2) return false;
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  double variance = 0;
  for (const double value : values) variance += std::pow(value - sum / count, 2) / (count - 1);
  std::vector<double> statistics = {count, sum, sum / count, variance, std::sqrt(variance)};
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const double place = share * (count - 1);
    statistics.push_back(std::lerp(values[static_cast<std::size_t>(place)],
                                   values[static_cast<std::size_t>(std::ceil(place))],
                                   place - std::floor(place)));
  }
  return std::ranges::any_of(statistics, [&](double statistic) {
    return std::abs(statistic - cell) <= 0.02 * std::abs(statistic);
  });
}

/// Whether most of a row's numbers are statistics of the rows above `end`.
bool describes_rows_above(const Table& table, std::size_t row, std::size_t end) {
  int balance = 0;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const double cell = value_at(table, row, column);
    if (!std::isfinite(cell)) continue;
    balance += is_a_statistic_of(values_in(table, column, 0, end), cell) ? 1 : -1;
  }
  return balance > 0;
}

/// The first column in which a word such as "Total" stands, if there is one.
std::optional<std::size_t> summary_word(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (may_name_a_summary(table.text(row, column))) return column;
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

/// Where the named totals and statistics at the table's foot begin.
std::size_t start_of_named_footer(const Table& table) {
  constexpr std::size_t kLongestFooter = 12;
  const auto is_named = [&](std::size_t row) {
    const std::optional<std::size_t> column = summary_word(table, row);
    return column && stands_once(table, row, *column);
  };
  // A plain "Total" may cover rows that a filter has since hidden, so its numbers need not fit.
  const auto is_plain_total = [&](std::size_t row) {
    const auto words = words_of(table.text(row, *summary_word(table, row)));
    return names_a_total(words.back()) && (words.size() == 1 || words.front() == "grand");
  };
  std::size_t start = table.rows();
  while (table.rows() - start < std::min(kLongestFooter, table.rows() / 2) && is_named(start - 1)) {
    --start;
  }
  while (start < table.rows() && !is_plain_total(start) &&
         !describes_rows_above(table, start, start)) {
    ++start;
  }
  return start;
}

}  // namespace

std::vector<std::size_t> summary_rows(const Table& table) {
  // Among fewer rows, one without a name can be the sum of the others by chance.
  constexpr std::size_t kFewestRows = 8;
  std::vector<std::size_t> found;
  std::size_t first = 0;
  std::size_t end = start_of_named_footer(table);
  if (table.rows() >= kFewestRows) {
    // In any language, a row of sums begins the footer.
    for (std::size_t row = end - 1; row + 3 >= end && row >= kFewestRows - 1; --row) {
      if (dwarfs_its_neighbour(table, row, row - 1) && is_sum_of(table, row, 0, row)) end = row;
    }
    if (dwarfs_its_neighbour(table, 0, 1) && is_sum_of(table, 0, 1, end)) found.push_back(first++);
  }
  // A subtotal closes the group that began after the last one.
  for (std::size_t row = first, group = first; row < end; ++row) {
    const std::optional<std::size_t> column = summary_word(table, row);
    if (!column || !std::ranges::any_of(words_of(table.text(row, *column)), names_a_total))
      continue;
    if (is_sum_of(table, row, group, row)) found.push_back(row);
    group = row + 1;
  }
  while (end < table.rows()) found.push_back(end++);
  return found;
}

}  // namespace mlpfleet::nn

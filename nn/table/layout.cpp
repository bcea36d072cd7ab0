#include "nn/table/layout.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/cells.hpp"
#include "nn/table/records.hpp"

namespace mlpfleet::nn {
namespace {

constexpr std::size_t kSampleRows = 200;

using Sample = std::vector<Record>;

Sample first_rows(std::string_view contents, char separator) {
  Sample sample;
  for_each_record({contents.substr(0, kSampleBytes)}, separator, kNeverStrict,
                  [&](const Record& record) {
                    if (!record.text.empty()) sample.push_back(record);
                    return sample.size() < kSampleRows;
                  });
  return sample;
}

std::size_t count_cells(const Record& record, auto&& counts) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < record.size(); ++cell) count += counts(record[cell]) ? 1 : 0;
  return count;
}

std::size_t filled_cells(const Record& record) {
  return count_cells(record, [](std::string_view cell) { return !cell.empty(); });
}

bool is_numeric(std::string_view cell) { return parse_number(cell) || parse_truth(cell); }

std::size_t numeric_cells(const Record& record) { return count_cells(record, is_numeric); }

/// The most common measure above 1 (the larger, of two as common), and how many rows have it.
std::pair<std::size_t, std::size_t> most_common(const Sample& sample, auto&& measure) {
  std::map<std::size_t, std::size_t> rows;
  for (const Record& record : sample) ++rows[measure(record)];
  std::pair<std::size_t, std::size_t> best{1, 0};
  for (const auto& entry : rows) {
    if (entry.first > 1 && entry.second >= best.second) best = entry;
  }
  return best;
}

/// How many rows a separator cuts alike, or 0 if it leaves most rows below them whole.
std::size_t agreement(const Sample& sample) {
  const auto common = most_common(sample, [](const Record& record) { return record.size(); });
  const auto first = std::find_if(sample.begin(), sample.end(), [&](const Record& record) {
    return record.size() == common.first;
  });
  const auto whole =
      std::count_if(first, sample.end(), [](const Record& record) { return record.size() == 1; });
  return std::cmp_greater(whole, common.second) ? 0 : common.second;
}

/// In a single column, only its spaces or a blank line below tell a title from the header.
std::size_t single_column_header_index(const Sample& sample) {
  const auto data = std::find_if(sample.begin(), sample.end(), [](const Record& record) {
    return numeric_cells(record) > 0 || marks_missing_value(record.text);
  });
  if (data == sample.end() || data - sample.begin() < 2) return 0;
  const bool titled =
      sample[0].text.find(' ') != std::string::npos || sample[1].line > sample[0].line + 1;
  return titled ? data - sample.begin() - 1 : 0;
}

/// The first row that names as many columns as most rows fill. Titles and notes fill fewer.
std::size_t header_index(const Sample& sample) {
  const std::size_t usual = most_common(sample, filled_cells).first;
  if (usual == 1) return single_column_header_index(sample);
  const auto names_enough = [&](const Record& record) {
    return filled_cells(record) + (record[0].empty() ? 1 : 0) >= usual;
  };
  return std::find_if(sample.begin(), sample.end(), names_enough) - sample.begin();
}

/// R's write.table leaves the row names out of the header, which is then one cell short.
bool lacks_row_name(const Record& header, const Record& below) {
  return header.size() > 1 && header.size() + 1 == below.size() &&
         filled_cells(header) == header.size() && numeric_cells(header) == 0 &&
         numeric_cells(below) > 1;
}

/// Whether the numbers in a row are 0, 1, 2, ..., as pandas names columns, and at least `fewest`.
bool counts_from_zero(const Record& record, std::size_t fewest) {
  std::size_t next = 0;
  const std::size_t in_order = count_cells(record, [&](std::string_view cell) {
    return is_numeric(cell) && cell == std::to_string(next++);
  });
  return in_order >= fewest && in_order == next;
}

/// Years or wavelengths as names rise from left to right, and are unlike the values below them.
bool is_a_scale(const Record& record, std::span<const Record> below) {
  std::vector<double> steps;
  std::size_t unlike = 0;
  for (std::size_t cell = 0; cell < record.size(); ++cell) {
    const std::optional<double> step = parse_number(record[cell]);
    if (!step) continue;
    if (!steps.empty() && *step <= steps.back()) return false;
    steps.push_back(*step);
    bool lower = false;
    bool higher = false;
    for (const Record& row : below) {
      const auto value = cell < row.size() ? parse_number(row[cell]) : std::nullopt;
      lower |= value && *value <= *step;
      higher |= value && *value >= *step;
    }
    unlike += lower && higher ? 0 : 1;
  }
  return steps.size() >= 2 && 2 * unlike > steps.size();
}

/// How many of the cells that `counts` come again in their columns, as the name of a class does.
std::size_t recurring_cells(const Record& record, std::span<const Record> below, auto&& counts) {
  std::size_t recurring = 0;
  for (std::size_t cell = 0; cell < record.size(); ++cell) {
    const auto repeats = [&](const Record& row) {
      return cell < row.size() && row[cell] == record[cell];
    };
    recurring += counts(record[cell]) && std::ranges::any_of(below, repeats) ? 1 : 0;
  }
  return recurring;
}

/// Whether a row has numbers where the rows below it do, and these are not names.
bool is_data(const Sample& sample, std::size_t index) {
  const Record& record = sample[index];
  const std::span below = std::span(sample).subspan(index + 1);
  const std::size_t numbers = numeric_cells(record);
  if (numbers == filled_cells(record)) {
    return !counts_from_zero(record, 3) || recurring_cells(record, below, is_numeric) == numbers;
  }
  if (numbers == 0 || below.empty()) return false;
  const auto is_word = [](std::string_view cell) { return !cell.empty() && !is_numeric(cell); };
  if (recurring_cells(record, below, is_word) > 0) return true;
  return 2 * numbers > numeric_cells(below.front()) && !counts_from_zero(record, 1) &&
         !is_a_scale(record, below);
}

/// Replaces `sample` by the rows as the chosen separator cuts them.
char choose_separator(std::string_view contents, Sample& sample) {
  // Ties go against the comma and the space, which also stand in numbers and prose.
  char chosen = ';';
  for (const char separator : {'\t', '|', ',', ' '}) {
    Sample other = first_rows(contents, separator);
    if (agreement(other) <= agreement(sample)) continue;
    const std::size_t header = header_index(other);
    // One column of numbers such as 0,5 is not two columns under a title.
    const bool splits_one_column = (separator == ',' || separator == ' ') && header > 0 &&
                                   other[header].size() == 2 && other[header - 1].size() == 1 &&
                                   is_data(other, header);
    const bool splits_after_separator =
        separator == ' ' && (other[header].text.find(chosen) != std::string::npos ||
                             numeric_cells(other.back()) < numeric_cells(sample.back()));
    if (splits_one_column || splits_after_separator) continue;
    chosen = separator;
    sample = std::move(other);
  }
  return chosen;
}

/// Without a header, the first row is not passed over for having an empty cell.
Layout numbered_columns(char separator, const Sample& sample) {
  const std::size_t width = most_common(sample, [](const Record& row) { return row.size(); }).first;
  const auto first =
      std::find_if(sample.begin(), sample.begin() + header_index(sample), [&](const Record& row) {
        return numeric_cells(row) > 0 || (row.size() == width && 2 * filled_cells(row) > width);
      });
  Layout layout{separator, first->line};
  std::size_t used = 1;
  for (auto row = first; row != sample.end(); ++row) {
    for (std::size_t cell = used; cell < std::min(width, row->size()); ++cell) {
      if (!(*row)[cell].empty()) used = cell + 1;
    }
  }
  while (layout.names.size() < used)
    layout.names.push_back(std::to_string(layout.names.size() + 1));
  return layout;
}

}  // namespace

Layout find_layout(std::string_view contents, Header header) {
  Sample sample = first_rows(contents, ';');
  if (sample.empty()) throw InvalidInput("the file is empty");
  Layout layout{choose_separator(contents, sample)};
  if (header == Header::absent) return numbered_columns(layout.separator, sample);

  std::size_t index = header_index(sample);
  if (index > 0 && lacks_row_name(sample[index - 1], sample[index])) {
    layout.names.emplace_back();
    --index;
  }
  const Record& names = sample[index];
  if (header == Header::unless_data && is_data(sample, index)) {
    throw InvalidInput("line " + std::to_string(names.line) +
                       " looks like data, and no row above it names every column; pass --no-header "
                       "to number the columns, or --header if these are their names");
  }
  layout.first_line = names.line;
  const bool commented = layout.separator == ' ' && names[0] == "#";  // As NumPy writes a header.
  for (std::size_t cell = commented ? 1 : 0; cell < names.size(); ++cell) {
    layout.names.emplace_back(names[cell]);
  }
  while (layout.names.size() > 1 && layout.names.back().empty()) layout.names.pop_back();
  return layout;
}

}  // namespace mlpfleet::nn

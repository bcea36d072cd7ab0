#include "tool/commands/table_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "mlpfleet/error.hpp"
#include "nn/table/summary_rows.hpp"
#include "nn/table/targets.hpp"

namespace mlpfleet::tool {

std::vector<Option> TableChoice::after(std::vector<Option> own) {
  own.push_back({"--encoding", &encoding, "Of the table, such as cp1252 or utf-16"});
  own.push_back({"--decimal", &decimal, "point or comma, where the table leaves that in doubt"});
  own.push_back({"--no-header", &no_header, "The first row is data; columns are named 1, 2, ..."});
  own.push_back({"--header", &header, "The first row holds names, even if they look like data"});
  return own;
}

nn::TableOptions TableChoice::options() const {
  nn::TableOptions options{.encoding = encoding, .keep_na = keep_na};
  if (decimal == "point" || decimal == ".") {
    options.decimal_mark = '.';
  } else if (decimal == "comma" || decimal == ",") {
    options.decimal_mark = ',';
  } else if (!decimal.empty()) {
    throw InvalidInput("--decimal must be point or comma, not " + nn::quote(decimal));
  }
  if (header && no_header) throw InvalidInput("give --header or --no-header, not both");
  if (header) options.header = nn::Header::present;
  if (no_header) options.header = nn::Header::absent;
  return options;
}

std::string listed(std::span<const std::string> items) {
  const std::string rest =
      items.size() > kMostListed ? fmt::format(", ... ({} in all)", items.size()) : "";
  return fmt::format("{}{}", fmt::join(items.first(std::min(items.size(), kMostListed)), ", "),
                     rest);
}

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

void LineList::add(std::size_t line) {
  if (++count_ <= kMostListed) first_.push_back(line);
}

std::string LineList::text() const {
  return fmt::format("line{} {}{}", count_ > 1 ? "s" : "", fmt::join(first_, ", "),
                     count_ > first_.size() ? fmt::format(", ... ({} in all)", count_) : "");
}

void RowFilter::apply(nn::Table& table, std::span<const std::size_t> targets) {
  const auto remove = [&](const std::vector<std::size_t>& rows, LineList& lines) {
    for (const std::size_t row : rows) lines.add(table.line(row));
    table.remove_rows(rows);
  };
  if (!keep_totals_) remove(nn::summary_rows(table), totals_);
  remove(nn::rows_without_targets(table, targets), without_target_);
}

void RowFilter::report() const {
  if (!totals_.empty())
    fmt::print(stderr, "Leaving out totals or averages on {}; --keep-totals keeps them.\n",
               totals_.text());
  if (!without_target_.empty()) {
    fmt::print(stderr,
               "Leaving out {}, with no target; if NA or the like names a class, pass --keep-na.\n",
               without_target_.text());
  }
}

}  // namespace mlpfleet::tool

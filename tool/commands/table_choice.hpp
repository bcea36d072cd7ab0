#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "nn/table/table.hpp"
#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

/// --encoding, --decimal, --header and --no-header, for every command that reads a table.
struct TableChoice {
  std::string encoding = nn::TableOptions{}.encoding;
  std::string decimal;
  bool header = false;
  bool no_header = false;
  bool keep_na = false;

  /// A command's own options, followed by these.
  std::vector<Option> after(std::vector<Option> own);
  [[nodiscard]] nn::TableOptions options() const;
};

/// A message lists at most this many names or lines.
inline constexpr std::size_t kMostListed = 12;

/// With commas between them.
std::string listed(std::span<const std::string> items);

/// Each argument is one column's name, or else several with commas between them.
std::vector<std::size_t> columns_named(const nn::Table& table,
                                       const std::vector<std::string>& arguments);

/// Some lines of a file, for a message.
class LineList {
 public:
  void add(std::size_t line);
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::size_t> first_;
  std::size_t count_ = 0;
};

/// Takes out the rows that are no samples, and says so at the end.
class RowFilter {
 public:
  explicit RowFilter(bool keep_totals) : keep_totals_(keep_totals) {}
  void apply(nn::Table& table, std::span<const std::size_t> targets);
  void report() const;

 private:
  bool keep_totals_;
  LineList totals_;
  LineList without_target_;
};

}  // namespace mlpfleet::tool

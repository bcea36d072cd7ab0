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

/// Takes out the rows that are no samples, and says so at the end.
class RowFilter {
 public:
  explicit RowFilter(bool keep_totals) : keep_totals_(keep_totals) {}
  void apply(nn::Table& table, std::span<const std::size_t> targets);
  void report() const;

 private:
  struct Lines {
    std::vector<std::size_t> first;
    std::size_t count = 0;

    void remove(nn::Table& table, const std::vector<std::size_t>& rows);
    [[nodiscard]] std::string text() const;
  };

  bool keep_totals_;
  Lines totals_;
  Lines without_target_;
};

}  // namespace mlpfleet::tool

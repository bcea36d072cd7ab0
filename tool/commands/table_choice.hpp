#pragma once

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
  [[nodiscard]] nn::Table read(const std::string& path) const;
};

}  // namespace mlpfleet::tool

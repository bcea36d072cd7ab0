#pragma once

#include <string>
#include <vector>

#include "sim/cli/command.hpp"
#include "sim/table/table.hpp"

namespace mlpfleet::cli {

/// --encoding, --decimal, --header and --no-header, for every command that reads a table.
struct TableChoice {
  std::string encoding = sim::TableOptions{}.encoding;
  std::string decimal;
  bool header = false;
  bool no_header = false;
  bool keep_na = false;

  /// A command's own options, followed by these.
  std::vector<Option> after(std::vector<Option> own);
  [[nodiscard]] sim::Table read(const std::string& path) const;
};

}  // namespace mlpfleet::cli

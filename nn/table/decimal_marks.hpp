#pragma once

#include <vector>

#include "nn/table/table.hpp"

namespace mlpfleet::nn {

/// Earlier blocks were read with a mark that the column has since put in doubt.
inline constexpr char kContradictedMark = '!';

/// Gathers what a table's blocks show of its decimal marks.
class DecimalMarks {
 public:
  DecimalMarks();
  ~DecimalMarks();

  /// Takes in one more block. For each column, returns the mark with which to read a cell such as
  /// 1.234 or 1,234; or 0 where the rows so far leave that in doubt.
  std::vector<char> after(const Table& table, char separator);

 private:
  struct Evidence;
  std::vector<Evidence> columns_;
};

}  // namespace mlpfleet::nn

#include "nn/table/csv_writer.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <ostream>
#include <stdexcept>

#include "nn/cells.hpp"

namespace mlpfleet::nn {

namespace {

/// A sign begins a formula only if something to compute follows it: + and -- stay text.
bool a_spreadsheet_would_run(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.find_first_of("=+-@") == 0 && !parse_number(text) &&
         text.find_first_not_of("=+-@/ ") != std::string_view::npos;
}

}  // namespace

CsvWriter& CsvWriter::cell(std::string_view text) {
  const std::string safe = (a_spreadsheet_would_run(text) ? "'" : "") + std::string(text);
  if (safe.find_first_of(",;\t\"\r\n") == std::string::npos) {
    line_ += safe;
  } else {
    line_ += '"' + boost::replace_all_copy(safe, "\"", "\"\"") + '"';
  }
  line_ += ',';
  return *this;
}

void CsvWriter::end_row() {
  if (!line_.empty()) line_.pop_back();
  line_ += '\n';
  out_.write(line_.data(), static_cast<std::streamsize>(line_.size()));
  line_.clear();
  if (!out_) throw std::runtime_error("cannot write the table");
}

}  // namespace mlpfleet::nn

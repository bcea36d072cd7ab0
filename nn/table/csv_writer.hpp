#pragma once

#include <charconv>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

namespace mlpfleet::nn {

/// Writes CSV with commas, decimal points and LF, whatever the locale. For a file, write to a
/// std::ostringstream and hand its text to `nn::replace_file`.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(out) {}

  /// Text that a spreadsheet would take for a formula gets a leading apostrophe.
  CsvWriter& cell(std::string_view text);

  /// The shortest text that reads back as the same value of this type, or inf or nan.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  CsvWriter& cell(Number value) {
    char digits[32];
    const char* const end = std::to_chars(digits, digits + sizeof digits, value).ptr;
    line_.append(digits, end - digits) += ',';
    return *this;
  }

  /// Throws `std::runtime_error` if the stream has failed.
  void end_row();

  /// Adds these cells and ends the row.
  void row(const auto&... cells) {
    (cell(cells), ...);
    end_row();
  }

 private:
  std::ostream& out_;
  std::string line_;  ///< Each cell so far, and a comma after it.
};

}  // namespace mlpfleet::nn

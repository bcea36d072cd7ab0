#include "nn/table/records.hpp"

#include <algorithm>
#include <boost/range/iterator_range_core.hpp>
#include <boost/spirit/home/x3.hpp>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/table/table.hpp"

namespace mlpfleet::nn {
namespace {

namespace x3 = boost::spirit::x3;

/// Cuts text into records by RFC 4180, with any separator and any kind of line end.
class RecordReader {
 public:
  RecordReader(std::string_view contents, char separator, std::uint32_t strict_line)
      : at_(contents.data()),
        end_(contents.data() + contents.size()),
        separator_(separator),
        strict_line_(strict_line) {}

  /// Reads the next row that is not blank. False at the end.
  [[gnu::flatten]] bool read(Record& record) {
    while (at_ != end_) {
      record.line = line_;
      record.text.clear();
      record.ends.clear();
      bool last_was_quoted = read_cell(record);
      while (match(x3::lit(separator_))) last_was_quoted = read_cell(record);
      match(x3::eol);
      line_ += 1 + std::exchange(line_ends_in_cells_, 0);
      if (!record.text.empty() || (record.size() == 1 && last_was_quoted)) return true;
    }
    return false;
  }

 private:
  bool match(const auto& grammar, auto&... text) { return x3::parse(at_, end_, grammar, text...); }

  /// Returns whether it stood in quotes.
  bool read_cell(Record& record) {
    const auto delimiter = x3::lit(separator_) | '\n' | '\r';
    const auto padding = *((x3::lit(' ') | '\t') - separator_);
    const auto quoted =
        '"' >> x3::raw[*(~x3::char_('"') | R"("")")] >> '"' >> padding >> &(delimiter | x3::eoi);
    const auto plain = x3::raw[*(x3::char_ - delimiter - '"')];
    const auto free_text = x3::raw[*(x3::char_ - delimiter)];

    boost::iterator_range<const char*> found;
    match(padding);
    const bool is_quoted = match(quoted, found);
    if (!is_quoted && line_ < strict_line_) {
      match(free_text, found);
    } else if (!is_quoted && !match(plain >> !x3::lit('"'), found)) {
      refuse("a quote is misplaced or never closed (inside a quoted cell, write it twice)");
    }
    std::string_view cell(found.begin(), found.end());
    while (cell.starts_with(' ')) cell.remove_prefix(1);
    while (cell.ends_with(' ') || (!is_quoted && cell.ends_with('\t'))) cell.remove_suffix(1);

    if (!is_quoted && cell.empty() && separator_ == ' ') return false;  // A run of spaces is one.
    if (record.size() == kMaxTableColumns) {
      refuse("over the limit of " + std::to_string(kMaxTableColumns) + " columns");
    }
    if (is_quoted)
      line_ends_in_cells_ += static_cast<std::uint32_t>(std::ranges::count(cell, '\n'));
    for (std::size_t pair = 0; is_quoted && (pair = cell.find('"')) != std::string_view::npos;) {
      record.text += cell.substr(0, pair + 1);
      cell.remove_prefix(pair + 2);
    }
    record.text += cell;
    record.ends.push_back(static_cast<std::uint32_t>(record.text.size()));
    return is_quoted;
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw InvalidInput("line " + std::to_string(line_) + ": " + reason);
  }

  const char* at_;
  const char* end_;
  char separator_;
  std::uint32_t strict_line_;
  std::uint32_t line_ = 1;
  std::uint32_t line_ends_in_cells_ = 0;
};

}  // namespace

void for_each_record(std::string_view contents, char separator, std::uint32_t strict_line,
                     const std::function<bool(const Record&)>& visit) {
  RecordReader reader(contents, separator, strict_line);
  Record record;
  while (reader.read(record) && visit(record)) {
  }
}

}  // namespace mlpfleet::nn

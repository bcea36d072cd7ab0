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
  RecordReader(Passage passage, char separator, std::uint32_t strict_line)
      : at_(passage.text.data()),
        end_(at_ + passage.text.size()),
        separator_(separator),
        strict_line_(strict_line),
        line_(passage.line),
        ends_the_file_(passage.ends_the_file) {}

  [[nodiscard]] Passage rest() const { return {{at_, end_}, line_, ends_the_file_}; }

  /// Reads the next row that is not blank. False at the end.
  [[gnu::flatten]] bool read(Record& record) {
    while (at_ != end_) {
      const char* const start = at_;
      record.line = line_;
      record.text.clear();
      record.ends.clear();
      bool last_was_quoted = read_cell(record);
      while (match(x3::lit(separator_))) last_was_quoted = read_cell(record);
      match(x3::eol);
      if (at_ == end_ && !ends_the_file_) {
        at_ = start;
        return false;
      }
      if (line_ > UINT32_MAX - 2 - line_ends_in_cells_) refuse("over the limit of 4 billion lines");
      line_ += 1 + std::exchange(line_ends_in_cells_, 0);
      if (!record.text.empty() || record.size() > 1 || last_was_quoted) return true;
    }
    return false;
  }

 private:
  bool match(const auto& grammar, auto&... text) { return x3::parse(at_, end_, grammar, text...); }

  /// Returns whether it stood in quotes.
  bool read_cell(Record& record) {
    const auto delimiter = x3::lit(separator_) | '\n' | '\r';
    const auto padding = *((x3::lit(' ') | '\t') - separator_);
    const auto opened = '"' >> x3::raw[*(~x3::char_('"') | R"("")")];
    const auto quoted = opened >> '"' >> padding >> &(delimiter | x3::eoi);
    const auto plain = x3::raw[*(x3::char_ - delimiter - '"')];
    const auto free_text = x3::raw[*(x3::char_ - delimiter)];

    boost::iterator_range<const char*> found;
    match(padding);
    const bool is_quoted = match(quoted, found);
    if (!is_quoted && !ends_the_file_ && at_ != end_ && *at_ == '"' && match(opened >> x3::eoi))
      return true;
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
  std::uint32_t line_;
  bool ends_the_file_;
  std::uint32_t line_ends_in_cells_ = 0;
};

}  // namespace

Passage for_each_record(Passage passage, char separator, std::uint32_t strict_line,
                        const std::function<bool(const Record&)>& visit) {
  RecordReader reader(passage, separator, strict_line);
  Record record;
  while (reader.read(record) && visit(record)) {
  }
  return reader.rest();
}

}  // namespace mlpfleet::nn

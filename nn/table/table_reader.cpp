#include "nn/table/table_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "mlpfleet/error.hpp"

namespace mlpfleet::nn {
namespace {

/// A row of another length has lost or gained a separator, and its cells may have shifted.
void check_length(const Record& record, const Layout& layout) {
  const std::size_t width = layout.names.size();
  if (record.size() >= width && record.ends[width - 1] == record.text.size()) return;
  std::string message = "line " + std::to_string(record.line) + " has " +
                        std::to_string(record.size()) + (record.size() == 1 ? " cell" : " cells") +
                        ", but line " + std::to_string(layout.first_line) + " has " +
                        std::to_string(width);
  if (record.size() < width) {
    message += ": column " + quote(layout.names[record.size()]) + " is missing";
  }
  throw InvalidInput(message);
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, TableOptions options) : file_(stdin) {
  empty_.options_ = std::move(options);
  empty_.source_ = path == "-" ? "standard input" : path.string();
  if (path == "-") return;
  owned_file_.reset(file_ = std::fopen(path.c_str(), "rbe"));
  if (file_ == nullptr)
    throw InvalidInput("cannot read " + empty_.source_ + ": " +
                       std::generic_category().message(errno));
  std::error_code has_no_size;
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size)
    file_bytes_ = size;
}

TableReader::TableReader(std::string bytes, std::string source, TableOptions options,
                         std::size_t piece_bytes)
    : bytes_(std::move(bytes)), file_bytes_(bytes_.size()), piece_bytes_(piece_bytes) {
  empty_.options_ = std::move(options);
  empty_.source_ = std::move(source);
  owned_file_.reset(file_ = fmemopen(bytes_.data(), bytes_.size(), "r"));
  if (file_ == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot read " + empty_.source_);
}

void TableReader::fill(std::size_t bytes) {
  text_.erase(0, text_.size() - unread_.text.size());
  std::string piece(piece_bytes_, '\0');
  for (const std::size_t wanted = text_.size() + bytes;
       text_.size() < wanted && !unread_.ends_the_file;) {
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), file_);
    if (std::ferror(file_) != 0)
      throw InvalidInput("cannot read it: " + std::generic_category().message(errno));
    decoder_->append({piece.data(), count}, text_);
    if (text_.size() > kMaxTableBytes / 2)
      throw InvalidInput("line " + std::to_string(unread_.line) +
                         " is over the limit of 1 GiB; is a quote never closed?");
    unread_.ends_the_file = count == 0;
  }
  unread_.text = text_;
}

void TableReader::read_header() {
  decoder_.emplace(empty_.options_.encoding);
  fill(16 * piece_bytes_);
  static_assert(16 * kPieceBytes == kSampleBytes);
  if (text_.starts_with("\xEF\xBB\xBF")) unread_.text.remove_prefix(3);
  layout_ = find_layout(unread_.text, empty_.options_.header);
  empty_.first_line_ = layout_.first_line;
  empty_.names_ = layout_.names;
  for (std::size_t column = 0; column < layout_.names.size(); ++column) {
    empty_.by_name_.emplace(folded(layout_.names[column], Likeness::letters), column);
  }
}

void TableReader::read_rows(Table& table, std::size_t bytes) {
  const std::uint32_t first_data_line =
      layout_.first_line + (table.options_.header == Header::absent ? 0 : 1);
  table.cells_.reserve(std::min(bytes, file_bytes_) + 1);
  const auto is_full = [&] { return table.cells_.size() >= bytes; };
  const auto add = [&](const Record& record) {
    if (record.line < first_data_line) return true;
    // A row of just "" is how a single column marks a missing value.
    if (record.text.empty() && std::max(record.size(), layout_.names.size()) > 1) {
      table.blank_lines_.push_back(record.line);
      return true;
    }
    check_length(record, layout_);
    table.add_row(record);
    return !is_full();
  };
  for (;;) {
    unread_ = for_each_record(unread_, layout_.separator, layout_.first_line, add);
    if (is_full() || unread_.ends_the_file) return;
    // Doubling keeps a long row from being cut into cells many times.
    fill(unread_.text.size() + 1);
  }
}

std::optional<Table> TableReader::next(std::size_t bytes) try {
  const bool is_first = !decoder_;
  if (is_first) read_header();
  Table table = empty_;
  read_rows(table, bytes);
  if (table.rows() == 0 && is_first) throw InvalidInput("there are no rows below the header");
  if (table.rows() == 0) return std::nullopt;
  const char given = table.options_.decimal_mark;
  table.decimal_marks_ = given == 0 ? decimal_marks_.after(table, layout_.separator)
                                    : std::vector<char>(table.names_.size(), given);
  return table;
} catch (const InvalidInput& error) {
  throw InvalidInput(empty_.source_ + ": " + error.what());
}

Table TableReader::read_all() {
  std::optional<Table> table = file_bytes_ > kMaxTableBytes ? std::nullopt : next(kMaxTableBytes);
  if (table && table->cells_.size() < kMaxTableBytes) return std::move(*table);
  throw InvalidInput("cannot read " + empty_.source_ + ": it is over the limit of 2 GiB");
}

}  // namespace mlpfleet::nn

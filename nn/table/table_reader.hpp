#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "nn/table/decimal_marks.hpp"
#include "nn/table/layout.hpp"
#include "nn/table/table.hpp"
#include "nn/table/unicode.hpp"
#include "support/files.hpp"

namespace mlpfleet::nn {

/// Reads a table of any length as a series of smaller ones, or a whole one without a second copy.
class TableReader {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{4} << 20;

  /// The path "-" is standard input.
  TableReader(const std::filesystem::path& path, TableOptions options);
  /// `source` names the bytes in messages. They are read `piece_bytes` at a time.
  TableReader(std::string bytes, std::string source, TableOptions options,
              std::size_t piece_bytes = kPieceBytes);

  /// The next rows, until they have about `bytes` of text. The first call gives at least one, or
  /// throws.
  std::optional<Table> next(std::size_t bytes = kBlockBytes);
  Table read_all();

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

  /// Drops the text that has been read, and decodes at least `bytes` more of the file, if it has
  /// them.
  void fill(std::size_t bytes);
  void read_header();
  void read_rows(Table& table, std::size_t bytes);

  std::string bytes_;
  support::File owned_file_;
  std::FILE* file_ = nullptr;
  std::size_t file_bytes_ = 0;  ///< 0 for a pipe.
  std::size_t piece_bytes_ = kPieceBytes;
  std::optional<Decoder> decoder_;
  std::string text_;
  Passage unread_{.ends_the_file = false};  ///< The end of `text_`.

  Table empty_;  ///< What all blocks share.
  Layout layout_;
  DecimalMarks decimal_marks_;
};

}  // namespace mlpfleet::nn

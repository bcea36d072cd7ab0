#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tool/report/figure.hpp"

namespace mlpfleet::tool {

/// A self-contained HTML page. Everything handed to it is plain text, and stays text.
class Page {
 public:
  using Row = std::vector<std::string>;

  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void warning(std::string_view text);
  void code(std::string_view text);
  /// The first `text_columns` align left, the others right. A column with no entries is left out.
  void table(const Row& header, const std::vector<Row>& rows, std::size_t text_columns);
  /// Adds nothing for a figure that was not drawn.
  void figure(const Figure& figure);

  /// With links to the headings under the title.
  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string contents_;
  std::string body_;
  int headings_ = 0;
};

}  // namespace mlpfleet::tool

#include "tool/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mlpfleet::tool {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 66rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
a { color: #005a8f }
nav a { margin-right: .75rem }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; margin: .5rem 0 }
th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #e5e5e5 }
td { white-space: nowrap }
th { border-bottom-color: #888; vertical-align: bottom }
.text { text-align: left; white-space: normal }
figure { margin: 1.5rem 0 }
img { width: 100% }
figcaption { font-size: .875rem; color: #555 }
pre { background: #f5f5f5; padding: .75rem; font-size: .8125rem; white-space: pre-wrap }
.warning { border-left: 4px solid #e69f00; background: #fff7e6; padding: .5rem .75rem }
</style>
)";

std::string html_text(std::string_view text) {
  std::string html;
  for (const char c : text) {
    switch (c) {
      case '&':
        html += "&amp;";
        break;
      case '<':
        html += "&lt;";
        break;
      case '>':
        html += "&gt;";
        break;
      case '"':
        html += "&quot;";
        break;
      default:
        html += c;
    }
  }
  return html;
}

/// As an image rather than as markup, an SVG can neither run scripts nor clash with another's ids.
std::string data_address(std::string_view svg) {
  std::string address = "data:image/svg+xml,";
  for (const unsigned char byte : svg) {
    if (byte < ' ' ||
        std::string_view("\"#%&<>").find(static_cast<char>(byte)) != std::string_view::npos) {
      address += fmt::format("%{:02X}", byte);
    } else {
      address += static_cast<char>(byte);
    }
  }
  return address;
}

}  // namespace

Page::Page(std::string_view title) : title_(html_text(title)) {}

void Page::heading(std::string_view text) {
  ++headings_;
  contents_ += fmt::format("<a href=\"#part{}\">{}</a>\n", headings_, html_text(text));
  body_ += fmt::format("<h2 id=\"part{}\">{}</h2>\n", headings_, html_text(text));
}

void Page::paragraph(std::string_view text) { body_ += "<p>" + html_text(text) + "</p>\n"; }

void Page::warning(std::string_view text) {
  body_ += "<p class=\"warning\">" + html_text(text) + "</p>\n";
}

void Page::code(std::string_view text) { body_ += "<pre>" + html_text(text) + "</pre>\n"; }

void Page::table(const Row& header, const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> columns;
  for (std::size_t j = 0; j < header.size(); ++j) {
    if (std::any_of(rows.begin(), rows.end(), [j](const Row& row) { return !row[j].empty(); })) {
      columns.push_back(j);
    }
  }
  if (columns.empty()) return;
  const auto add_row = [&](const Row& row, std::string_view tag) {
    body_ += "<tr>";
    for (const std::size_t j : columns) {
      body_ += fmt::format("<{0}{1}>{2}</{0}>", tag, j < text_columns ? " class=\"text\"" : "",
                           html_text(row[j]));
    }
    body_ += "</tr>\n";
  };
  body_ += "<div class=\"scrolls\"><table>\n";
  add_row(header, "th");
  for (const Row& row : rows) add_row(row, "td");
  body_ += "</table></div>\n";
}

void Page::figure(const Figure& figure) {
  if (figure.svg.empty()) return;
  body_ += fmt::format(
      "<figure><img alt=\"{0}\" src=\"{1}\">\n"
      "<figcaption>{0} Files: figures/{2}.svg and .pdf</figcaption></figure>\n",
      html_text(figure.caption), data_address(figure.svg), html_text(figure.name));
}

std::string Page::html() const {
  return fmt::format(
      "{0}<title>{1}</title>\n</head>\n<body>\n<h1>{1}</h1>\n<nav>\n{2}</nav>\n{3}</body>\n</"
      "html>\n",
      kHead, title_, contents_, body_);
}

}  // namespace mlpfleet::tool

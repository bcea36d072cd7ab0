#include "tool/report/summary_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "tool/report/tables.hpp"

namespace mlpfleet::tool {
namespace {

std::string figure_text(double value, int digits = 3) {
  return std::isnan(value) ? "" : fmt::format("{:.{}g}", value, digits);
}

std::string range_text(double low, double high) {
  return std::isnan(low) ? "" : figure_text(low) + " to " + figure_text(high);
}

TextTable without_idle_columns(TextTable table) {
  for (std::size_t column = table.rows.front().size(); column-- > 0;) {
    const auto is_idle = [&](const auto& row) {
      return row[column].empty() || (column == 1 && row[column] == sim::kDefaultVariant);
    };
    if (table.rows.size() == 1 || !std::all_of(table.rows.begin() + 1, table.rows.end(), is_idle))
      continue;
    for (auto& row : table.rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    if (column < table.name_columns) --table.name_columns;
  }
  return table;
}

/// Plain pdfLaTeX sets ASCII and most of Latin-1. Any other character is written as its number.
std::string tex_text(std::string_view text) {
  std::string tex;
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]),
                                         std::ssize(text.substr(at)), &code);
    if (length < 1) code = 0xFFFD;
    const std::string_view bytes = text.substr(at, std::max<std::ptrdiff_t>(length, 1));
    at += bytes.size();
    if (code < 0x7F && std::string_view(R"(#$%&_{}\^~<>|"`)").find(static_cast<char>(code)) !=
                           std::string_view::npos) {
      tex += fmt::format("\\texttt{{\\symbol{{{}}}}}", code);
    } else if (code == '-') {
      tex += "-{}";  // Two would be joined.
    } else if ((code >= ' ' && code < 0x7F) ||
               (code >= 0xC0 && code <= 0xFF && (code | 0x20) != 0xF0 && (code | 0x20) != 0xFE)) {
      tex += bytes;
    } else {
      tex += fmt::format("[U+{:04X}]", code);
    }
  }
  return '{' + tex + '}';  // Else [ or * would be read as part of the \\ before it.
}

std::string tex_row(const std::vector<std::string>& row) {
  std::vector<std::string> cells(row.size());
  std::ranges::transform(row, cells.begin(), tex_text);
  return fmt::format("{} \\\\\n", fmt::join(cells, " & "));
}

}  // namespace

TextTable summary_table(std::span<const sim::CellSummary> cells) {
  TextTable table{{{"scenario", "variant", "risk", "n", "runs", "failed", "mean", "s.e.", "median",
                    "quartiles", "median / constant"}},
                  3};
  for (const sim::CellSummary& cell : cells) {
    if (cell.risk == "kl_truncated") continue;
    const sim::Description& risks = cell.risks;
    table.rows.push_back({cell.scenario, cell.variant, std::string(cell.risk), size_text(cell.n),
                          std::to_string(risks.count), std::to_string(cell.failed),
                          figure_text(risks.mean), figure_text(risks.standard_error, 2),
                          figure_text(risks.median), range_text(risks.q1, risks.q3),
                          figure_text(risks.median / cell.constant_risk)});
  }
  return without_idle_columns(std::move(table));
}

TextTable differences_table(std::span<const sim::PairedDifference> differences) {
  TextTable table{{{"scenario", "difference", "risk", "n", "pairs", "mean", "95% interval"}}, 3};
  for (const auto& [scenario, variant, baseline, n, risk, found] : differences) {
    if (risk == "kl_truncated") continue;
    table.rows.push_back({scenario, fmt::format("{} less {}", variant, baseline), std::string(risk),
                          size_text(n), std::to_string(found.count), figure_text(found.mean),
                          range_text(found.low, found.high)});
  }
  return without_idle_columns(std::move(table));
}

std::string summary_tex(std::span<const sim::CellSummary> cells) {
  constexpr std::size_t kRowsOnAPage = 36;
  const TextTable table = summary_table(cells);
  const std::string columns = std::string(table.name_columns, 'l') +
                              std::string(table.rows.front().size() - table.name_columns, 'r');
  std::string tex = R"(% Compile this file alone, or \input it into a document.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\mlpfleetend{}\else
\documentclass[landscape]{article}\usepackage[a4paper,margin=15mm]{geometry}
\def\mlpfleetend{\end{document}}\begin{document}\pagestyle{empty}\small\fi
)";
  for (std::size_t first = 1; first == 1 || first < table.rows.size(); first += kRowsOnAPage) {
    tex += "\\begin{center}\\begin{tabular}{" + columns + "}\n\\hline\n" +
           tex_row(table.rows.front()) + "\\hline\n";
    for (std::size_t row = first; row < std::min(first + kRowsOnAPage, table.rows.size()); ++row)
      tex += tex_row(table.rows[row]);
    tex += "\\hline\n\\end{tabular}\\end{center}\n";
  }
  return tex + "\\mlpfleetend\n";
}

}  // namespace mlpfleet::tool

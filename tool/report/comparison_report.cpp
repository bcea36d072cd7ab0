#include "tool/report/comparison_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <sstream>
#include <tuple>

#include "nn/table/csv_writer.hpp"
#include "tool/report/risk_report.hpp"
#include "tool/report/tables.hpp"

namespace mlpfleet::tool {
namespace {

/// In the outline's order, with a column for each risk that the study has.
std::string compared_runs_csv(const Comparison& comparison) {
  const Outline& outline = comparison.outline;
  std::map<std::tuple<std::string_view, std::int64_t, std::string_view>,
           std::span<const ComparedRun>>
      cells;
  const auto cell_of = [](const ComparedRun& run) {
    return std::tie(run.scenario, run.n, run.variant);
  };
  for (const auto runs : grouped(std::span(comparison.runs), cell_of))
    cells[cell_of(runs.front())] = runs;

  std::ostringstream text;
  nn::CsvWriter csv(text);
  for (const auto& [name, values] : outline.conditions) csv.cell(name);
  csv.cell("method").cell("replication");
  for (std::size_t risk = 0; risk < sim::kRiskNames.size(); ++risk) {
    if (!comparison.runs.empty() && comparison.runs.front().risks[risk])
      csv.cell(sim::kRiskNames[risk]);
  }
  csv.row("failed", "error");
  for (const Condition& condition : outline.combinations()) {
    const auto [scenario, n] = place_of(condition);
    for (const std::string& method : outline.methods) {
      const auto cell = cells.find({scenario, n, method});
      if (cell == cells.end()) continue;
      for (const ComparedRun& run : cell->second) {
        for (const auto& [name, values] : outline.conditions) csv.cell(condition.at(name));
        csv.cell(method).cell(run.replication);
        for (const std::optional<double>& risk : run.risks) {
          if (risk) csv.cell(*risk);
        }
        csv.row(int{run.failed}, run.error);
      }
    }
  }
  return std::move(text).str();
}

void add_errors(Page& page, std::span<const ComparedRun> all) {
  std::vector<Page::Row> rows;
  for (const auto runs :
       grouped(all, [](const ComparedRun& run) { return std::tie(run.scenario, run.variant); })) {
    const auto first = std::ranges::find_if(runs, &ComparedRun::failed);
    if (first == runs.end()) continue;
    rows.push_back({first->scenario, first->variant, first->error, std::to_string(runs.size()),
                    std::to_string(std::ranges::count_if(runs, &ComparedRun::failed))});
  }
  if (rows.empty()) return;
  page.heading("Failed runs");
  page.paragraph(
      "They stay in every summary: a collapsed network with its measured risk, and any other with "
      "an infinite one.");
  page.table({"scenario", "variant", "the first error", "runs", "failed"}, rows, 3);
}

void add_outline(Page& page, const Outline& outline) {
  page.heading("Settings");
  page.paragraph(
      "The study is from mlpfleet.study in Python. Each method is a variant, and each combination "
      "of the conditions other than n a scenario.");
  std::string text;
  for (const auto& [name, values] : outline.conditions)
    text += fmt::format("{}: {}\n", name, fmt::join(values, ", "));
  for (const auto& [name, value] : outline.settings) text += fmt::format("{} = {}\n", name, value);
  page.code(text);
}

}  // namespace

Rendering render_comparison(const Comparison& comparison, int threads,
                            const std::stop_token& stop) {
  const sim::Design design = comparison.outline.design();
  const sim::StudySummary summary =
      sim::summarise_risks(design, {comparison.runs.begin(), comparison.runs.end()});
  RiskReport risks(design, summary);
  Rendering report = risks.draw(threads, stop);
  if (stop.stop_requested()) return {};

  Page page = risks.begin_page(comparison.folder, comparison.version, report.messages);
  add_errors(page, comparison.runs);
  for (const auto& [name, figures] : risks.scenarios) {
    page.heading(name);
    for (const Figure& figure : figures) page.figure(figure);
  }
  add_outline(page, comparison.outline);
  report.files.push_back({"report.html", page.html()});
  for (OutputFile& table : study_tables(compared_runs_csv(comparison), summary))
    report.files.push_back(std::move(table));
  return report;
}

}  // namespace mlpfleet::tool

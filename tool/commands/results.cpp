#include "tool/commands/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "sim/study/study_summary.hpp"
#include "tool/commands/columns.hpp"
#include "tool/report/comparison_report.hpp"
#include "tool/report/figures.hpp"
#include "tool/report/report.hpp"
#include "tool/report/summary_table.hpp"
#include "tool/report/tables.hpp"

namespace mlpfleet::tool {
namespace {

std::string exponent_text(std::optional<double> exponent) {
  return exponent && std::isfinite(*exponent) ? fmt::format("{:.2f}", *exponent) : "-";
}

void print_rates(const sim::Design& design, const std::vector<sim::Rate>& rates) {
  fmt::print("The {} of the risk, fitted by theta1 n^theta2 with {}:\n\n", summary_title(design),
             log_factor_text(design));
  std::vector<TextRow> rows = {{"scenario", "variant", "risk", "theta2", "95% interval", "theory",
                                "plain slope", "at the largest n"}};
  bool all_fitted = true;
  for (const sim::Rate& rate : rates) {
    if (rate.risk == "kl_truncated") continue;
    const sim::RateFit& fit = rate.fit;
    all_fitted &= std::isfinite(fit.theta2);
    const std::string interval =
        std::isfinite(fit.theta2_low)
            ? fmt::format("{:.2f} to {:.2f}", fit.theta2_low, fit.theta2_high)
            : "-";
    rows.push_back(
        {rate.scenario, rate.variant, rate.risk, exponent_text(fit.theta2), interval,
         exponent_text(sim::theory_rate(design, rate)), exponent_text(fit.slope),
         fmt::format("{:.3g}", sim::summarise(rate.risks.rbegin()->second, design.rates.summary))});
  }
  if (design.variants.size() == 1) {
    for (TextRow& row : rows) row.erase(row.begin() + 1);
  }
  print_columns(rows);
  if (!all_fitted)
    fmt::print(
        "\nA rate needs two sizes, each with a run that did not fail, and a {} above 0 and "
        "finite.\n",
        summary_title(design));
}

void print_summary(const sim::StudySummary& summary) {
  print_columns(summary_table(summary.cells).rows);
  if (summary.differences.empty()) return;
  fmt::print("\nPaired differences, on the same data:\n\n");
  print_columns(differences_table(summary.differences).rows);
}

void print_failures(const std::vector<sim::Run>& runs) {
  std::size_t diverged = 0;
  std::size_t collapsed = 0;
  std::size_t capped = 0;
  for (const sim::Run& run : runs) {
    diverged += run.diverged ? 1 : 0;
    collapsed += run.risks.collapsed ? 1 : 0;
    capped += run.capped ? 1 : 0;
  }
  fmt::print("\nOf {} runs, {} diverged and {} collapsed.\n", runs.size(), diverged, collapsed);
  if (capped > 0) {
    fmt::print("In {} of them, retraining gave up at retraining.max_networks.\n", capped);
  }
}

/// A folder covers every combination of what its commands asked for, which can be more than they
/// ran.
void print_missing(const StudyResults& results) {
  if (results.runs.size() == results.design.planned_runs()) return;
  const sim::Design& design = results.design;
  const auto names = [](const auto& items) {
    std::string list;
    for (const auto& item : items) list += (list.empty() ? "" : ",") + item.name;
    return list;
  };
  const std::string scenarios = names(design.scenarios);
  const std::string variants = names(design.variants);
  // Options cannot bring back a value that a sweep no longer lists.
  const std::string remedy =
      (scenarios + variants).find('=') != std::string::npos
          ? "The study file under Settings in the report"
          : fmt::format("A study with --scenarios {}{} --sizes {} --replications {}", scenarios,
                        design.variants.size() > 1 ? " --variants " + variants : "",
                        fmt::join(design.sizes, ","), design.replications);
  fmt::print(stderr, "The folder lacks {} of its {} runs. {} computes them.\n",
             design.planned_runs() - results.runs.size(), design.planned_runs(), remedy);
}

Rendering render_study(const StudyResults& results, int threads, const std::stop_token& stop) {
  const sim::StudySummary summary = sim::summarise_study(results.design, results.runs);
  Rendering report = render_report(results, summary, threads, stop);
  for (OutputFile& table : study_tables(runs_csv(results.runs), summary))
    report.files.push_back(std::move(table));
  return report;
}

void announce_report(const Rendering& report, const std::filesystem::path& folder) {
  print_messages(report);
  if (report.files.empty()) return;
  fmt::print(stderr, "The report is {}\n", (folder / "report.html").string());
}

}  // namespace

void print_messages(const Rendering& rendering) {
  for (const std::string& message : rendering.messages) {
    fmt::print(stderr, "mlpfleet: {}\n", message);
  }
}

void publish_report(const std::filesystem::path& folder, int threads, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    OutputWriter outputs(folder);
    const std::optional<Comparison> comparison = read_comparison(folder);
    const Rendering report = comparison ? render_comparison(*comparison, threads, stop)
                                        : render_study(read_study(folder), threads, stop);
    if (stop.stop_requested()) return;
    if (outputs.write_unless_overtaken(report.files)) return announce_report(report, folder);
  }
}

void publish_results(Store& store, int threads, const std::stop_token& stop) {
  const StudyResults results = store.results();
  const std::filesystem::path& folder = results.folder;
  OutputWriter outputs(folder);
  if (results.shard.count > 1) {
    // The earlier tables would describe other runs.
    std::vector<OutputFile> tables = study_tables(runs_csv(results.runs), {});
    for (OutputFile& table : std::span(tables).subspan(1)) table.bytes.clear();
    outputs.write(tables);
    fmt::print(stderr, "Shard {}/{} is in {}; `mlpfleet merge` joins the shards.\n",
               results.shard.index, results.shard.count, folder.string());
    return;
  }
  const sim::StudySummary summary = sim::summarise_study(results.design, results.runs);
  outputs.write(study_tables(runs_csv(results.runs), summary));
  results.design.sizes.size() > 1 ? print_rates(results.design, summary.rates)
                                  : print_summary(summary);
  print_failures(results.runs);
  std::fflush(stdout);
  print_missing(results);
  fmt::print(stderr, "The results are in {}\n", folder.string());
  const Rendering report = render_report(results, summary, threads, stop);
  outputs.write(report.files);
  announce_report(report, folder);
}

}  // namespace mlpfleet::tool

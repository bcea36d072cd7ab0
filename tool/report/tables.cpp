#include "tool/report/tables.hpp"

#include <array>
#include <cmath>
#include <sstream>

#include "nn/table/csv_writer.hpp"

namespace mlpfleet::tool {
namespace {

/// A figure that does not exist is blank.
void end_with(nn::CsvWriter& csv, std::initializer_list<double> figures) {
  for (const double figure : figures) std::isnan(figure) ? csv.cell("") : csv.cell(figure);
  csv.end_row();
}

}  // namespace

std::string runs_csv(std::span<const sim::Run> runs) {
  constexpr std::array kStopReasons = {"", "no_gain", "max_epochs", "diverged"};
  std::ostringstream text;
  nn::CsvWriter csv(text);
  csv.row("scenario", "variant", "n", "replication", "kl", "kl_truncated", "mse", "epochs",
          "kept_epoch", "stop_reason", "training_loss", "validation_loss", "sparsity", "networks",
          "training_gap", "neighbours", "max_error", "diverged", "collapsed", "capped");
  const auto cell_if = [&csv](bool known, auto value) { known ? csv.cell(value) : csv.cell(""); };
  const auto optional_cell = [&](std::optional<double> value) {
    cell_if(value.has_value(), value.value_or(0));
  };
  for (const sim::Run& run : runs) {
    const bool is_network = !run.networks.empty();
    const sim::FinalLosses losses = is_network ? run.losses() : sim::FinalLosses{};
    csv.cell(run.key.scenario).cell(run.key.variant).cell(run.key.n).cell(run.key.replication);
    optional_cell(run.risks.kl);
    optional_cell(run.risks.kl_truncated);
    csv.cell(run.risks.mse);
    cell_if(is_network, run.epochs);
    cell_if(is_network, run.kept_epoch);
    csv.cell(kStopReasons.at(static_cast<std::size_t>(run.stop_reason)));
    cell_if(is_network, losses.training);
    cell_if(is_network, losses.validation);
    cell_if(is_network, run.sparsity);
    csv.cell(run.networks.size());
    optional_cell(run.training_gap());
    cell_if(!is_network, run.neighbours);
    csv.row(run.risks.max_error, int{run.diverged}, int{run.risks.collapsed}, int{run.capped});
  }
  return std::move(text).str();
}

std::string rates_csv(std::span<const sim::Rate> rates) {
  std::ostringstream text;
  nn::CsvWriter csv(text);
  csv.row("scenario", "variant", "risk", "theta1", "theta2", "theta2_low", "theta2_high",
          "log_power", "slope", "sizes", "runs", "summary");
  for (const auto& [scenario, variant, risk, fit, risks] : rates) {
    csv.row(scenario, variant, risk, fit.theta1, fit.theta2, fit.theta2_low, fit.theta2_high,
            fit.log_power, fit.slope, fit.sizes, fit.runs,
            sim::kSummaryNames[static_cast<int>(fit.summary)]);
  }
  return std::move(text).str();
}

std::string summary_csv(std::span<const sim::CellSummary> cells) {
  std::ostringstream text;
  nn::CsvWriter csv(text);
  csv.row("scenario", "variant", "n", "risk", "runs", "failed", "mean", "standard_error", "median",
          "q1", "q3", "constant_risk", "mean_over_constant", "median_over_constant");
  for (const sim::CellSummary& cell : cells) {
    const sim::Description& risks = cell.risks;
    csv.cell(cell.scenario)
        .cell(cell.variant)
        .cell(size_text(cell.n))
        .cell(cell.risk)
        .cell(risks.count)
        .cell(cell.failed);
    end_with(csv, {risks.mean, risks.standard_error, risks.median, risks.q1, risks.q3,
                   cell.constant_risk, risks.mean / cell.constant_risk,
                   risks.median / cell.constant_risk});
  }
  return std::move(text).str();
}

std::string differences_csv(std::span<const sim::PairedDifference> differences) {
  if (differences.empty()) return "";
  std::ostringstream text;
  nn::CsvWriter csv(text);
  csv.row("scenario", "variant", "baseline", "n", "risk", "pairs", "mean", "standard_error", "low",
          "high");
  for (const auto& [scenario, variant, baseline, n, risk, found] : differences) {
    csv.cell(scenario).cell(variant).cell(baseline).cell(size_text(n)).cell(risk).cell(found.count);
    end_with(csv, {found.mean, found.standard_error, found.low, found.high});
  }
  return std::move(text).str();
}

std::vector<OutputFile> study_tables(std::string runs, const sim::StudySummary& summary) {
  return {
      {"runs.csv", std::move(runs)},
      {"rates.csv", summary.rates.empty() && !summary.runs.empty() ? "" : rates_csv(summary.rates)},
      {"summary.csv", summary_csv(summary.cells)},
      {"summary.tex", summary_tex(summary.cells)},
      {"differences.csv", differences_csv(summary.differences)}};
}

}  // namespace mlpfleet::tool

#include "tool/report/risk_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tool/report/figures.hpp"
#include "tool/report/gnuplot.hpp"
#include "tool/report/summary_table.hpp"

namespace mlpfleet::tool {
namespace {

constexpr int kFewReplications = 10;

std::string exponent_text(std::optional<double> value) { return cell_text(value, "{:.3f}"); }

void add_rates(Page& page, const sim::Design& design, std::span<const sim::Rate> rates) {
  page.heading("Rates");
  page.paragraph(fmt::format(
      "θ₂ is the exponent of θ₁·n^θ₂ with {}, fitted to the {} of the risk at each n. "
      "Its interval is from {} bootstrap resamples of the replications. The plain slope is that of "
      "the same figures on log-log axes, with no log factor. There is no fit where all runs of a "
      "size failed.",
      log_factor_text(design), summary_title(design), design.rates.resamples));
  if (std::ranges::any_of(
          rates, [&](const sim::Rate& rate) { return sim::theory_rate(design, rate).has_value(); }))
    page.paragraph(
        "The theory bounds the risk from above, so a faster rate does not contradict it.");
  sim::RisksBySize flat;
  for (const int n : design.sizes) flat[n] = {1};
  if (const double idle = sim::fit_rate(flat, {.log_power = design.rates.log_power}).theta2;
      std::abs(idle) >= 0.005) {
    page.paragraph(
        fmt::format("Because of the power of ln n, a risk that did not fall at all would get θ₂ = "
                    "{} at these sizes.",
                    cell_text(idle, "{:.2f}")));
  }
  if (std::any_of(rates.begin(), rates.end(),
                  [&](const sim::Rate& rate) { return thesis_rate(design, rate); })) {
    page.paragraph("Otten's exponents are for the settings of the preset \"published\".");
  }
  if (design.replications < kFewReplications) {
    page.warning(
        fmt::format("With fewer than {} replications, the intervals are only a rough guide.",
                    kFewReplications));
  }
  std::vector<Page::Row> rows;
  for (const std::string_view risk : sim::kRiskNames) {
    for (const sim::Rate& rate : rates) {
      if (rate.risk != risk) continue;
      const sim::RateFit& fit = rate.fit;
      rows.push_back({risk_title(risk), rate.scenario, variant_text(design, rate.variant),
                      std::isnan(fit.theta2) ? "no fit" : exponent_text(fit.theta2),
                      std::isnan(fit.theta2_low)
                          ? ""
                          : exponent_text(fit.theta2_low) + " to " + exponent_text(fit.theta2_high),
                      exponent_text(sim::theory_rate(design, rate)),
                      exponent_text(sim::unstructured_exponent(design.scenario(rate.scenario))),
                      exponent_text(thesis_rate(design, rate)), cell_text(fit.theta1),
                      exponent_text(fit.slope)});
    }
  }
  page.table({"risk", "scenario", "variant", "θ₂", "95% interval", "theory", "theory, no structure",
              "Otten (2021)", "θ₁", "plain slope"},
             rows, 3);
}

void add_table(Page& page, const TextTable& table) {
  page.table(table.rows.front(), {table.rows.begin() + 1, table.rows.end()}, table.name_columns);
}

void add_summary(Page& page, const sim::StudySummary& summary) {
  page.heading("Summary");
  page.paragraph(
      "The mean risk with its standard error, and the median with the quartiles. Failed runs count "
      "too. "
      "A regression's last column is its median over the risk of the best constant.");
  add_table(page, summary_table(summary.cells));
  if (summary.differences.empty()) return;
  page.heading("Differences");
  page.paragraph(
      "Variants share their data, so each interval is Student's for the differences within "
      "replications. None is adjusted for the others.");
  add_table(page, differences_table(summary.differences));
}

}  // namespace

std::string cell_text(std::optional<double> value, std::string_view format) {
  if (!value || std::isnan(*value)) return "";
  std::string text =
      std::isinf(*value) ? (*value < 0 ? "-∞" : "∞") : fmt::format(fmt::runtime(format), *value);
  return text.front() == '-' ? text.replace(0, 1, "−") : text;
}

std::string variant_text(const sim::Design& design, const std::string& name) {
  return design.variants.size() == 1 && name == sim::kDefaultVariant ? "" : name;
}

RiskReport::RiskReport(const sim::Design& design, const sim::StudySummary& summary)
    : design_(design),
      summary_(summary),
      overview_(overview_figures(design, summary.rates)),
      sweeps_(sweep_figures(design, summary.cells)) {
  for (const auto runs : grouped(std::span(summary.runs),
                                 [](const sim::RunRisks& run) { return std::tie(run.scenario); }))
    scenarios.push_back({runs.front().scenario, scenario_figures(design, runs, summary.rates)});
}

Rendering RiskReport::draw(int threads, const std::stop_token& stop) {
  std::vector<Figure*> figures;
  for (Figure& figure : sweeps_) figures.push_back(&figure);
  for (Figure& figure : overview_) figures.push_back(&figure);
  for (Scenario& scenario : scenarios) {
    for (Figure& figure : scenario.figures) figures.push_back(&figure);
  }
  return draw_figures(figures, "figures", threads, stop);
}

Page RiskReport::begin_page(const std::filesystem::path& folder, const std::string& version,
                            std::span<const std::string> messages) const {
  Page page(
      "Study report: " +
      std::filesystem::weakly_canonical(folder / "report.html").parent_path().filename().string());
  page.paragraph(fmt::format("{} of {} runs, by mlpfleet {}.", summary_.runs.size(),
                             design_.planned_runs(), version));
  if (summary_.runs.size() < design_.planned_runs()) {
    page.warning("The study is unfinished. All that follows rests on the runs that have finished.");
  }
  for (const std::string& message : messages) page.warning(message + ".");
  if (design_.sizes.size() > 1) add_rates(page, design_, summary_.rates);
  for (const Figure& figure : overview_) page.figure(figure);
  add_summary(page, summary_);
  if (!sweeps_.empty()) page.heading("Sweeps");
  for (const Figure& figure : sweeps_) page.figure(figure);
  return page;
}

}  // namespace mlpfleet::tool

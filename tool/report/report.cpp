#include "tool/report/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/design/study_file.hpp"
#include "support/parallel.hpp"
#include "tool/report/figures.hpp"
#include "tool/report/gnuplot.hpp"
#include "tool/report/page.hpp"
#include "tool/report/summary_table.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kReportedSmallValuePoints = 1'000'000;
constexpr int kFewReplications = 10;

/// What the report works out for one scenario that has runs.
struct Section {
  const sim::ScenarioDescription* scenario = nullptr;
  std::span<const sim::Run> runs;
  std::vector<Figure> figures;
  std::optional<sim::SmallValueBound> small_values;  ///< Of the class that decides.
  std::string fault;
};

std::string cell_text(std::optional<double> value, std::string_view format = "{:.3g}") {
  if (!value || std::isnan(*value)) return "";
  std::string text =
      std::isinf(*value) ? (*value < 0 ? "-∞" : "∞") : fmt::format(fmt::runtime(format), *value);
  return text.front() == '-' ? text.replace(0, 1, "−") : text;
}

std::string exponent_text(std::optional<double> value) { return cell_text(value, "{:.3f}"); }

/// Empty in a study without variants, so that the column is left out.
std::string variant_text(const sim::Design& design, const std::string& name) {
  return design.variants.size() == 1 && name == sim::kDefaultVariant ? "" : name;
}

/// Cuts runs, which are in order, wherever `part_of` changes.
std::vector<std::span<const sim::Run>> grouped(std::span<const sim::Run> runs,
                                               const auto& part_of) {
  std::vector<std::span<const sim::Run>> groups;
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end = std::find_if(first, runs.end(), [&](const sim::Run& run) {
      return part_of(run.key) != part_of(first->key);
    });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

std::string count_where(std::span<const sim::Run> runs, const auto& holds) {
  return std::to_string(std::count_if(runs.begin(), runs.end(), holds));
}

void fill_section(Section& section, const StudyResults& results, std::span<const sim::Rate> rates,
                  const std::stop_token& stop) {
  const sim::ScenarioDescription& description = *section.scenario;
  const sim::Design& design = results.design;
  if (design.sizes.size() > 1)
    section.figures.push_back(quartile_figure(design, description, rates));
  section.figures.push_back(spread_figure(results, description));
  // These figures evaluate the formulas at points that the study did not, where they may fail.
  try {
    const sim::Scenario scenario(description);
    for (Figure& figure : network_figures(results, scenario))
      section.figures.push_back(std::move(figure));
    if (description.is_regression()) return;
    const auto bounds =
        sim::small_value_bounds(scenario, kReportedSmallValuePoints, design.seed, stop);
    if (bounds.empty()) return;
    section.small_values =
        *std::min_element(bounds.begin(), bounds.end(),
                          [](const auto& a, const auto& b) { return a.alpha < b.alpha; });
    section.figures.push_back(small_value_figure(description, bounds));
  } catch (const InvalidInput& error) {
    section.fault = fmt::format("some figures are missing: {}", error.what());
  }
}

void add_rates(Page& page, const sim::Design& design, std::span<const sim::Rate> rates) {
  page.heading("Rates");
  page.paragraph(fmt::format(
      "θ₂ is the exponent of θ₁·n^θ₂ with {}, fitted to the {} of the risk at each n. "
      "Its interval is from {} bootstrap resamples of the replications. The plain slope is that of "
      "the same figures on log-log axes, with no log factor. The theory bounds the risk from "
      "above, so a faster rate "
      "does not contradict it. There is no fit where all runs of a size failed.",
      log_factor_text(design), summary_title(design), design.rates.resamples));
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

void add_failures(Page& page, const StudyResults& results) {
  page.heading("Failed networks");
  page.paragraph(
      "A network has collapsed if no output varies by more than 0.001 over the test set. It "
      "has diverged if a loss or a parameter is not finite, or its validation loss is over "
      "twice that of the best constant. Both stay in every summary, with their measured risk.");
  std::vector<Page::Row> rows;
  for (const auto runs : grouped(results.runs, [](const sim::RunKey& key) {
         return std::tie(key.scenario, key.variant);
       })) {
    const sim::RunKey& key = runs.front().key;
    const bool retrains = results.design.variant(key.variant).settings.retraining.enabled;
    rows.push_back(
        {key.scenario, variant_text(results.design, key.variant), std::to_string(runs.size()),
         count_where(runs, [](const sim::Run& run) { return run.risks.collapsed; }),
         count_where(runs, [](const sim::Run& run) { return run.diverged; }),
         retrains ? count_where(runs, [](const sim::Run& run) { return run.capped; }) : ""});
  }
  page.table({"scenario", "variant", "runs", "collapsed", "diverged", "retraining capped"}, rows,
             2);
}

void add_small_values(Page& page, std::span<const Section> sections) {
  std::vector<Page::Row> rows;
  for (const Section& section : sections) {
    if (!section.small_values) continue;
    rows.push_back({section.scenario->name, cell_text(section.scenario->alpha),
                    cell_text(section.small_values->alpha, "{:.2f}"),
                    cell_text(section.small_values->constant)});
  }
  if (rows.empty()) return;
  page.heading("Small value bounds");
  page.paragraph(
      "C·t^α is fitted to P(p(X) ≤ t) for each class, on a million inputs. The smallest α "
      "decides.");
  page.table({"scenario", "declared α", "empirical α", "C"}, rows, 1);
}

Page::Row cell_row(const sim::Design& design, std::span<const sim::Run> runs) {
  const auto summary = [&](double share, auto figure_of, std::string_view format = "{:.3g}") {
    std::vector<double> values;
    for (const sim::Run& run : runs) {
      if (const std::optional<double> value = figure_of(run)) values.push_back(*value);
    }
    return cell_text(sim::quantile(values, share), format);
  };
  const auto median_count = [&](bool applies, auto member) {
    return applies ? summary(
                         0.5, [=](const sim::Run& run) { return static_cast<double>(run.*member); },
                         "{:.0f}")
                   : "";
  };
  const sim::RunKey& key = runs.front().key;
  const sim::Settings& settings = design.variant(key.variant).settings;
  const bool network = settings.estimator == sim::Estimator::network;
  std::string layers;
  if (network) {
    const std::vector<int> widths =
        sim::make_recipe(settings, design.scenario(key.scenario), key.n).shape.widths;
    const std::span hidden(widths.begin() + 1, widths.end() - 1);
    layers = hidden.size() > 1 && std::equal(hidden.begin() + 1, hidden.end(), hidden.begin())
                 ? fmt::format("{}×{}", hidden.front(), hidden.size())
                 : fmt::format("{}", fmt::join(hidden, ", "));
  }
  return {variant_text(design, key.variant),
          std::to_string(key.n),
          layers,
          std::to_string(runs.size()),
          median_count(network, &sim::Run::epochs),
          median_count(network, &sim::Run::sparsity),
          summary(0.75, [](const sim::Run& run) { return run.training_gap(); }),
          median_count(!network, &sim::Run::neighbours),
          count_where(runs, [](const sim::Run& run) { return run.risks.collapsed; }),
          count_where(runs, [](const sim::Run& run) { return run.diverged; })};
}

void add_section(Page& page, const sim::Design& design, const Section& section) {
  const sim::ScenarioDescription& scenario = *section.scenario;
  page.heading(scenario.name);
  std::string definition = fmt::format(
      "X in [0, 1]^{}, {}", scenario.dimension,
      scenario.density.empty() ? "uniform" : "with density proportional to " + scenario.density);
  if (scenario.is_regression()) {
    definition +=
        fmt::format("\nY = f(X) + ({}) * {} noise\nf = {}",
                    scenario.noise_formula.empty() ? fmt::format("{:g}", scenario.noise_level())
                                                   : scenario.noise_formula,
                    scenario.noise_law.name(), scenario.function);
  }
  for (std::size_t k = 0; k < scenario.probabilities.size(); ++k) {
    definition += fmt::format("\np{} = {}", k + 1, scenario.probabilities[k]);
  }
  page.code(definition);
  std::vector<Page::Row> rows;
  for (const auto runs :
       grouped(section.runs, [](const sim::RunKey& key) { return std::tie(key.variant, key.n); })) {
    rows.push_back(cell_row(design, runs));
  }
  page.table({"variant", "n", "hidden layers", "runs", "median epochs", "median sparsity s",
              "training-loss gap, third quartile", "median k", "collapsed", "diverged"},
             rows, 1);
  for (const Figure& figure : section.figures) page.figure(figure);
}

void add_settings(Page& page, const StudyResults& results) {
  page.heading("Settings");
  page.paragraph(
      fmt::format("The sparsity s counts the parameters above {:g} in size. The training-loss gap "
                  "is how far the "
                  "evaluated network's training loss lies above the lowest of its restarts; it "
                  "stands in for the "
                  "theory's Δₙ.",
                  results.design.evaluation.sparsity_threshold));
  page.paragraph(fmt::format(
      "To repeat the study with mlpfleet {}, save this as study.toml and run: mlpfleet study "
      "study.toml{}",
      results.version, results.baseline.empty() ? "" : " --backend " + results.baseline));
  page.code(sim::to_toml(results.design));
}

}  // namespace

Rendering render_report(const StudyResults& results, std::span<const sim::Rate> rates,
                        const sim::StudySummary& summary, int threads,
                        const std::stop_token& stop) {
  const sim::Design& design = results.design;
  const std::filesystem::path& folder = results.folder;
  std::vector<Section> sections;
  for (const auto runs :
       grouped(results.runs, [](const sim::RunKey& key) { return std::tie(key.scenario); })) {
    sections.push_back({&design.scenario(runs.front().key.scenario), runs});
  }
  support::for_each_index(sections.size(), threads, stop,
                          [&](std::size_t i) { fill_section(sections[i], results, rates, stop); });
  std::vector<Figure> overview = overview_figures(design, rates);
  std::vector<Figure> sweeps = sweep_figures(design, summary.cells);

  std::vector<Figure*> figures;
  for (Figure& figure : sweeps) figures.push_back(&figure);
  for (Figure& figure : overview) figures.push_back(&figure);
  for (Section& section : sections) {
    for (Figure& figure : section.figures) figures.push_back(&figure);
  }
  Rendering report = draw_figures(figures, "figures", threads, stop);
  if (stop.stop_requested()) return {};
  for (const Section& section : sections) {
    if (!section.fault.empty()) report.messages.push_back(section.fault);
  }

  Page page(
      "Study report: " +
      std::filesystem::weakly_canonical(folder / "report.html").parent_path().filename().string());
  page.paragraph(fmt::format("{} of {} runs, by mlpfleet {}.", results.runs.size(),
                             results.design.planned_runs(), results.version));
  if (results.runs.size() < results.design.planned_runs()) {
    page.warning("The study is unfinished. All that follows rests on the runs that have finished.");
  }
  for (const std::string& message : report.messages) page.warning(message + ".");
  if (design.sizes.size() > 1) add_rates(page, design, rates);
  for (const Figure& figure : overview) page.figure(figure);
  add_summary(page, summary);
  if (!sweeps.empty()) page.heading("Sweeps");
  for (const Figure& figure : sweeps) page.figure(figure);
  add_failures(page, results);
  add_small_values(page, sections);
  for (const Section& section : sections) add_section(page, design, section);
  add_settings(page, results);
  report.files.push_back({"report.html", page.html()});
  return report;
}

}  // namespace mlpfleet::tool

#include "tool/report/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/design/study_file.hpp"
#include "support/parallel.hpp"
#include "tool/report/figures.hpp"
#include "tool/report/risk_report.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kReportedSmallValuePoints = 1'000'000;

/// What the report works out for one scenario that has runs.
struct Section {
  const sim::ScenarioDescription* scenario = nullptr;
  std::span<const sim::Run> runs;
  std::vector<Figure>* figures = nullptr;
  std::optional<sim::SmallValueBound> small_values;  ///< Of the class that decides.
  std::string fault;
};

std::string count_where(std::span<const sim::Run> runs, const auto& holds) {
  return std::to_string(std::count_if(runs.begin(), runs.end(), holds));
}

void fill_section(Section& section, const StudyResults& results, const std::stop_token& stop) {
  const sim::ScenarioDescription& description = *section.scenario;
  const sim::Design& design = results.design;
  // These figures evaluate the formulas at points that the study did not, where they may fail.
  try {
    const sim::Scenario scenario(description);
    for (Figure& figure : network_figures(results, scenario))
      section.figures->push_back(std::move(figure));
    if (description.is_regression()) return;
    const auto bounds =
        sim::small_value_bounds(scenario, kReportedSmallValuePoints, design.seed, stop);
    if (bounds.empty()) return;
    section.small_values =
        *std::min_element(bounds.begin(), bounds.end(),
                          [](const auto& a, const auto& b) { return a.alpha < b.alpha; });
    section.figures->push_back(small_value_figure(description, bounds));
  } catch (const InvalidInput& error) {
    section.fault = fmt::format("some figures are missing: {}", error.what());
  }
}

void add_failures(Page& page, const StudyResults& results) {
  page.heading("Failed networks");
  page.paragraph(
      "A network has collapsed if no output varies by more than 0.001 over the test set. It "
      "has diverged if a loss or a parameter is not finite, or its validation loss is over "
      "twice that of the best constant. Both stay in every summary, with their measured risk.");
  std::vector<Page::Row> rows;
  for (const auto runs : grouped(std::span(results.runs), [](const sim::Run& run) {
         return std::tie(run.key.scenario, run.key.variant);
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
  for (const auto runs : grouped(section.runs, [](const sim::Run& run) {
         return std::tie(run.key.variant, run.key.n);
       })) {
    rows.push_back(cell_row(design, runs));
  }
  page.table({"variant", "n", "hidden layers", "runs", "median epochs", "median sparsity s",
              "training-loss gap, third quartile", "median k", "collapsed", "diverged"},
             rows, 1);
  for (const Figure& figure : *section.figures) page.figure(figure);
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

Rendering render_report(const StudyResults& results, const sim::StudySummary& summary, int threads,
                        const std::stop_token& stop) {
  const sim::Design& design = results.design;
  RiskReport risks(design, summary);
  std::vector<Section> sections;
  for (const auto runs : grouped(std::span(results.runs),
                                 [](const sim::Run& run) { return std::tie(run.key.scenario); })) {
    sections.push_back({&design.scenario(runs.front().key.scenario), runs,
                        &risks.scenarios[sections.size()].figures});
  }
  support::for_each_index(sections.size(), threads, stop,
                          [&](std::size_t i) { fill_section(sections[i], results, stop); });
  Rendering report = risks.draw(threads, stop);
  if (stop.stop_requested()) return {};
  for (const Section& section : sections) {
    if (!section.fault.empty()) report.messages.push_back(section.fault);
  }

  Page page = risks.begin_page(results.folder, results.version, report.messages);
  add_failures(page, results);
  add_small_values(page, sections);
  for (const Section& section : sections) add_section(page, design, section);
  add_settings(page, results);
  report.files.push_back({"report.html", page.html()});
  return report;
}

}  // namespace mlpfleet::tool

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/design/study_file.hpp"
#include "tool/report/figures.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kScenariosPerFigure = 8;
constexpr int kMostStripPoints = 200;  // Beside one box; more would only be a blot.

struct ThesisRate {
  std::string_view scenario;
  double kl;
  double mse;
};

// H. C. Otten (2021), figures 14 and 15.
constexpr auto kThesisRates = std::to_array<ThesisRate>({{"A2", -0.4436, -0.4806},
                                                         {"B1", -0.3172, -0.3395},
                                                         {"B2", -0.4317, -0.4443},
                                                         {"A3", -0.5838, -0.6914},
                                                         {"A4", -0.4722, -0.6195},
                                                         {"C5", -0.4434, -0.4423},
                                                         {"C6", -0.4742, -0.4317}});

/// As indices into `kRiskNames`.
std::vector<std::size_t> plotted_risks(const sim::RunRisks& run) {
  std::vector<std::size_t> risks;
  for (std::size_t risk = 0; risk < run.risks.size(); ++risk) {
    if (run.risks[risk] && sim::kRiskNames[risk] != "kl_truncated") risks.push_back(risk);
  }
  return risks;
}

std::size_t variant_index(const sim::Design& design, std::string_view name) {
  return &design.variant(name) - design.variants.data();
}

std::vector<const sim::Rate*> rates_where(std::span<const sim::Rate> rates, const auto& wanted) {
  std::vector<const sim::Rate*> chosen;
  for (const sim::Rate& rate : rates) {
    if (wanted(rate)) chosen.push_back(&rate);
  }
  return chosen;
}

/// Ticks at the sizes themselves, of which at most six are labelled.
void size_ticks(Figure& figure, const sim::Design& design, const auto& position) {
  if (design.sizes.front() == 0) return figure.command("unset xtics");
  std::vector<std::string> ticks;
  const std::size_t stride = (design.sizes.size() + 5) / 6;
  for (std::size_t i = 0; i < design.sizes.size(); i += stride) {
    ticks.push_back(fmt::format("'{}' {}", design.sizes[i], position(i)));
  }
  figure.command(
      fmt::format("set xtics ({}); set xlabel 'training set size n'", fmt::join(ticks, ", ")));
}

std::string curve_text(const sim::Design& design) {
  return "θ₁·n^θ₂ with " + log_factor_text(design);
}

/// One panel for each plotted risk: side by side, or stacked where legends need the width.
Figure risk_panels(const sim::Design& design, const sim::RunRisks& run, const std::string& prefix,
                   std::string caption, std::string_view lone_key) {
  const std::size_t panels = plotted_risks(run).size();
  const bool stacked = design.variants.size() > 1;
  Figure figure(prefix + file_safe(run.scenario), std::move(caption), 9,
                stacked ? 0.6 + 3.0 * static_cast<double>(panels) : 3.6);
  figure.panels(shortened(run.scenario), stacked ? panels : 1, stacked ? 1 : panels);
  figure.command(stacked ? "set key outside right top; set lmargin 13"
                         : fmt::format("set key {}; set xtics font ',11'", lone_key));
  return figure;
}

Figure exponent_figure(const sim::Design& design, const std::string& risk,
                       const std::vector<const sim::Rate*>& rates) {
  std::vector<std::string> ticks;
  std::vector<PlotRows> estimates(design.variants.size());
  PlotRows theory, unstructured, thesis;
  const auto variants = static_cast<double>(design.variants.size());
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const sim::Rate& rate = *rates[i];
    if (i == 0 || rate.scenario != rates[i - 1]->scenario) {
      const auto row = static_cast<double>(ticks.size());
      ticks.push_back(fmt::format("{} {}", literal(shortened(rate.scenario)), row));
      if (const auto x = sim::theory_exponent(design.scenario(rate.scenario))) {
        theory.push_back({*x, row - 0.42});
      }
      if (const auto x = sim::unstructured_exponent(design.scenario(rate.scenario))) {
        unstructured.push_back({*x, row - 0.42});
      }
      if (const auto x = thesis_rate(design, rate)) thesis.push_back({*x, row});
    }
    const std::size_t variant = variant_index(design, rate.variant);
    const double y = static_cast<double>(ticks.size() - 1) +
                     0.56 * ((static_cast<double>(variant) + 0.5) / variants - 0.5);
    const sim::RateFit& fit = rate.fit;
    const bool bounded = std::isfinite(fit.theta2_low);
    estimates[variant].push_back({fit.theta2, y, bounded ? fit.theta2_low : fit.theta2,
                                  bounded ? fit.theta2_high : fit.theta2});
  }

  const auto rows = static_cast<double>(ticks.size());
  Figure figure("rates-" + risk,
                fmt::format("The exponent θ₂ of {}, fitted to the {} of the {} risk. Bars "
                            "are 95% bootstrap intervals. Further left is faster.",
                            curve_text(design), summary_title(design), risk_title(risk)),
                9, std::min(40.0, 1.4 + rows * (0.2 + 0.13 * variants)));
  figure.command(fmt::format(
      "set xlabel 'exponent θ₂ of the {} risk, with {}' noenhanced; set xrange [*<-1.1:0<*]; set "
      "yrange [{}:-0.6]\n"
      "set ytics ({}) noenhanced; set grid xtics; set key outside right top; set errorbars 0.5",
      risk_title(risk), log_factor_text(design), rows - 0.4, fmt::join(ticks, ", ")));
  for (std::size_t v = 0; v < estimates.size(); ++v) {
    figure.layer(
        estimates[v],
        fmt::format("with xerrorbars linewidth 1.5 {} title {}", marker(v, estimates.size()),
                    literal(variants > 1 ? shortened(design.variants[v].name) : "this study")));
  }
  const std::string bar = "using 1:2:(0):(0.84) with vectors nohead linewidth 2 ";
  figure.layer(theory, bar + "linecolor 'black' title 'theory'");
  figure.layer(unstructured,
               bar + "linecolor '#777777' dashtype (2,2) title 'theory, no structure'");
  figure.layer(thesis, "with points pointtype 8 linecolor 'black' title 'Otten (2021)'");
  figure.plot();
  return figure;
}

/// A curve with the theory's exponent that starts where the fitted one does.
PlotRows theory_curve(const sim::Design& design, const sim::Rate& rate, double exponent) {
  const auto first = static_cast<double>(rate.risks.begin()->first);
  PlotRows curve;
  for (const int n : design.sizes) {
    curve.push_back(
        {static_cast<double>(n), rate.fit.at(n) * std::pow(n / first, exponent - rate.fit.theta2)});
  }
  return curve;
}

std::string exponent_label(double exponent) {
  return fmt::format(": θ₂ = {}{:.2f}", exponent < 0 ? "−" : "", std::abs(exponent));
}

/// The series are the variants of one scenario, or the scenarios of one variant.
void add_quartile_curves(Figure& figure, const sim::Design& design,
                         const std::vector<const sim::Rate*>& rates, bool by_variant) {
  std::vector<double> extent;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const sim::Rate& rate = *rates[i];
    PlotRows quartiles, curve;
    for (const auto& [n, values] : rate.risks) {
      quartiles.push_back({static_cast<double>(n), sim::summarise(values, design.rates.summary)});
      extent.push_back(quartiles.back()[1]);
    }
    const double first = quartiles.front()[0];
    for (int step = 0; step <= 32; ++step) {
      const double n = first * std::pow(quartiles.back()[0] / first, step / 32.0);
      curve.push_back({n, rate.fit.at(n)});
      extent.push_back(curve.back()[1]);
    }
    const std::size_t index = by_variant ? variant_index(design, rate.variant) : i;
    const std::size_t count = by_variant ? design.variants.size() : rates.size();
    std::string title = shortened(by_variant ? rate.variant : rate.scenario);
    if (by_variant && count == 1 && title == sim::kDefaultVariant) title = "this study";
    title += std::isnan(rate.fit.theta2) ? ": no fit" : exponent_label(rate.fit.theta2);
    figure.layer(curve, "with lines linewidth 1.5 " + colour(index, count));
    figure.layer(quartiles, "with points " + marker(index, count));
    figure.legend(title, "with linespoints linewidth 1.5 " + marker(index, count));
  }
  const sim::Rate& first = *rates.front();
  if (const auto exponent = sim::theory_rate(design, first);
      by_variant && exponent && !std::isnan(first.fit.theta2)) {
    const PlotRows curve = theory_curve(design, first, *exponent);
    for (const std::vector<double>& point : curve) extent.push_back(point[1]);
    figure.layer(curve, "with lines dashtype (6,4) linecolor 'black' title " +
                            literal("theory" + exponent_label(*exponent)));
  }
  figure.log_axis("y", extent);
  figure.command(fmt::format("set logscale x; set xrange [{}:{}]", design.sizes.front() / 1.2,
                             design.sizes.back() * 1.2));
  size_ticks(figure, design, [&](std::size_t i) { return design.sizes[i]; });
  figure.command(fmt::format("set ylabel '{} of the {} risk'; set key title 'with {}'",
                             summary_title(design), risk_title(rates.front()->risk),
                             log_factor_text(design)));
}

Figure scenarios_figure(const sim::Design& design, const std::vector<const sim::Rate*>& rates,
                        std::size_t page) {
  const std::string& risk = rates.front()->risk;
  const sim::Variant& variant = design.variant(rates.front()->variant);
  Figure figure("quartiles-" + risk + (page == 0 ? "" : fmt::format("-{}", page + 1)) +
                    variant_suffix(variant),
                fmt::format("The {} of the {} risk, and the fitted curves {}.",
                            summary_title(design), risk_title(risk), curve_text(design)),
                9, 4.4);
  add_quartile_curves(figure, design, rates, false);
  figure.command("set key outside right top");
  if (variant.name != sim::kDefaultVariant) {
    figure.command(fmt::format("set title {} noenhanced", literal(shortened(variant.name))));
  }
  figure.plot();
  return figure;
}

/// Tukey's: the whiskers reach the last values within 1.5 box lengths, here on the log scale.
std::vector<double> box_row(double x, const std::vector<double>& values, double ceiling) {
  const auto at = [&](double share) { return std::min(ceiling, sim::quantile(values, share)); };
  const double lower = at(0.25);
  const double upper = at(0.75);
  const double reach = std::pow(upper / lower, 1.5);
  double low = lower;
  double high = upper;
  for (const double value : values) {
    if (value >= lower / reach) low = std::min(low, value);
    if (value <= upper * reach) high = std::max(high, value);
  }
  return {x, lower, low, high, upper, at(0.5)};
}

void add_spread_panel(Figure& figure, const sim::Design& design,
                      std::span<const sim::RunRisks> runs, std::size_t risk) {
  const std::size_t variants = design.variants.size();
  const double slot = 0.8 / static_cast<double>(variants);
  std::vector<std::map<double, std::vector<double>>> cells(variants);
  std::vector<PlotRows> strips(variants);
  std::vector<double> extent;
  PlotRows failed;
  for (const sim::RunRisks& run : runs) {
    const std::size_t v = variant_index(design, run.variant);
    const auto size = std::lower_bound(design.sizes.begin(), design.sizes.end(), run.n);
    const double x = static_cast<double>(size - design.sizes.begin()) - 0.4 +
                     slot * (static_cast<double>(v) + 0.5);
    const double value = run.risks[risk].value_or(sim::kNotANumber);
    const double jitter = std::fmod(0.5 + 0.618034 * run.replication, 1) - 0.5;
    cells[v][x].push_back(value);
    extent.push_back(value);
    if (run.replication >= kMostStripPoints) continue;
    (run.failed ? failed : strips[v]).push_back({x + 0.55 * slot * jitter, value});
  }
  for (std::size_t v = 0; v < variants; ++v) {
    PlotRows boxes;
    for (const auto& [x, values] : cells[v]) boxes.push_back(box_row(x, values, 1e280));
    const std::string box =
        fmt::format(":({}) with candlesticks fillstyle empty {}", 0.8 * slot, colour(v, variants));
    figure.layer(strips[v],
                 "with points pointtype 7 pointsize 0.45*MARKER_SIZE " + colour(v, variants, 0.5));
    figure.layer(boxes, "using 1:2:3:4:5" + box);
    figure.layer(boxes, "using 1:6:6:6:6" + box + " linewidth 2.5");
    if (variants > 1) {
      figure.legend(shortened(design.variants[v].name),
                    "with lines linewidth 3 " + colour(v, variants));
    }
  }
  figure.layer(failed, "with points pointtype 2 linecolor 'black' title 'failed'");
  figure.log_axis("y", extent);
  figure.command(fmt::format("set xrange [-0.6:{}]; set ylabel '{} risk'",
                             static_cast<double>(design.sizes.size()) - 0.4,
                             risk_title(sim::kRiskNames[risk])));
  size_ticks(figure, design, std::identity{});
  figure.plot();
}

Figure fit_figure(const sim::Design& design, const sim::RunRisks& run,
                  std::span<const sim::Rate> rates) {
  Figure figure = risk_panels(design, run, "fit-",
                              fmt::format("The {} at each n, and the fitted curves {}.{}",
                                          summary_title(design), curve_text(design),
                                          sim::theory_exponent(design.scenario(run.scenario))
                                              ? " A dashed curve has the theory's exponent, and "
                                                "starts where the first fitted one does."
                                              : ""),
                              "inside left bottom");
  for (const std::size_t risk : plotted_risks(run)) {
    auto chosen = rates_where(rates, [&](const sim::Rate& rate) {
      return rate.scenario == run.scenario && rate.risk == sim::kRiskNames[risk];
    });
    std::ranges::stable_sort(
        chosen, {}, [&](const sim::Rate* rate) { return variant_index(design, rate->variant); });
    add_quartile_curves(figure, design, chosen, true);
    figure.plot();
  }
  return figure;
}

}  // namespace

std::string risk_title(std::string_view risk) {
  return risk == "kl" ? "KL" : risk == "mse" ? "MSE" : risk == "score" ? "scored" : "truncated KL";
}

std::string summary_title(const sim::Design& design) {
  std::string title = sim::kSummaryNames[static_cast<int>(design.rates.summary)];
  std::ranges::replace(title, '_', ' ');
  return title;
}

std::string log_factor_text(const sim::Design& design) {
  const double power = design.rates.log_power;
  return power == 0 ? "no log factor" : fmt::format("the log factor (ln n)^{:g}", power);
}

std::optional<double> thesis_rate(const sim::Design& design, const sim::Rate& rate) {
  for (const ThesisRate& published : kThesisRates) {
    if (published.scenario == rate.scenario && rate.risk != "kl_truncated" &&
        rate.fit.log_power == 2 && rate.fit.summary == sim::Summary::first_quartile &&
        sim::is_built_in(design.scenario(rate.scenario))) {
      return rate.risk == "kl" ? published.kl : published.mse;
    }
  }
  return std::nullopt;
}

std::vector<Figure> overview_figures(const sim::Design& design, std::span<const sim::Rate> rates) {
  std::vector<Figure> figures;
  if (design.sizes.size() == 1) return figures;
  for (const std::string risk : {"kl", "mse", "score"}) {
    const auto fitted = rates_where(rates, [&](const sim::Rate& rate) {
      return rate.risk == risk && !std::isnan(rate.fit.theta2);
    });
    if (!fitted.empty()) figures.push_back(exponent_figure(design, risk, fitted));
    if (design.scenarios.size() == 1) continue;
    for (const sim::Variant& variant : design.variants) {
      const auto all = rates_where(rates, [&](const sim::Rate& rate) {
        return rate.risk == risk && rate.variant == variant.name;
      });
      for (std::size_t first = 0; first < all.size(); first += kScenariosPerFigure) {
        const auto group =
            std::span(all).subspan(first, std::min(kScenariosPerFigure, all.size() - first));
        figures.push_back(
            scenarios_figure(design, {group.begin(), group.end()}, first / kScenariosPerFigure));
      }
    }
  }
  return figures;
}

std::vector<Figure> scenario_figures(const sim::Design& design, std::span<const sim::RunRisks> runs,
                                     std::span<const sim::Rate> rates) {
  std::vector<Figure> figures;
  if (design.sizes.size() > 1) figures.push_back(fit_figure(design, runs.front(), rates));
  Figure& spread = figures.emplace_back(
      risk_panels(design, runs.front(), "risks-",
                  "The risk of each replication. Boxes show the quartiles and the median. An "
                  "infinite risk counts in the boxes, but has no point.",
                  "above right"));
  for (const std::size_t risk : plotted_risks(runs.front()))
    add_spread_panel(spread, design, runs, risk);
  return figures;
}

}  // namespace mlpfleet::tool

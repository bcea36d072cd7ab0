#include "tool/report/run_risks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <tuple>

#include "mlpfleet/error.hpp"
#include "nn/table/targets.hpp"

namespace mlpfleet::tool {

namespace {

/// A column named score could hold anything.
constexpr auto kReadRisks = std::span(sim::kRiskNames).first<3>();
constexpr const char* kCountsTwice = "counting a run twice would narrow the intervals";

void refuse_repeated_replications(const nn::Table& table, const std::vector<sim::RunRisks>& runs,
                                  std::size_t replication) {
  const std::optional<std::size_t> seed = table.find("seed");
  const auto key_in = [&](std::size_t row, std::size_t column) {
    const std::string_view text = table.text(row, column);
    return std::string(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
  };
  using Text = std::string_view;
  std::map<std::tuple<Text, Text, std::int64_t, std::string, std::string>, std::size_t> first_rows;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const auto [first, is_new] =
        first_rows.try_emplace({runs[row].scenario, runs[row].variant, runs[row].n,
                                key_in(row, replication), seed ? key_in(row, *seed) : ""},
                               row);
    if (is_new) continue;
    table.refuse(row, replication,
                 fmt::format("repeats the run on line {}, and {}. Remove it; or if it is a run of "
                             "its own, tell them apart in a column named seed or variant",
                             table.line(first->second), kCountsTwice));
  }
}

bool has_many_digits(const std::optional<double>& risk) {
  return risk && std::isfinite(*risk) &&
         fmt::format("{:.9g}", *risk) != fmt::format("{:.15g}", *risk);
}

/// Risks of ten digits do not agree by chance. Rounded ones may; but if they vary, and yet every
/// run of a scenario has a twin, its rows were pasted twice.
void refuse_repeated_risks(const nn::Table& table, const std::vector<sim::RunRisks>& runs,
                           std::size_t scenario) {
  const auto refuse = [&](std::size_t row) {
    table.refuse(
        row, scenario,
        fmt::format("repeats an earlier run's risks, and {}. Remove the copies; or if they are "
                    "runs of their own, number them in a column named replication",
                    kCountsTwice));
  };
  using RiskBits = std::array<std::uint64_t, sim::kRiskNames.size()>;
  struct RunGroup {
    std::map<std::pair<std::int64_t, RiskBits>, int> times;
    std::set<std::int64_t> sizes;
    std::size_t repeat = 0;  ///< The first row that repeats another.
  };
  std::map<std::pair<std::string_view, std::string_view>, RunGroup> groups;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    RunGroup& group = groups[{runs[row].scenario, runs[row].variant}];
    RiskBits bits{};
    for (std::size_t k = 0; k < bits.size(); ++k) {
      bits[k] = std::bit_cast<std::uint64_t>(runs[row].risks[k].value_or(0));
    }
    if (++group.times[{runs[row].n, bits}] == 2) {
      if (std::ranges::any_of(runs[row].risks, has_many_digits)) refuse(row);
      if (group.repeat == 0) group.repeat = row;
    }
    group.sizes.insert(runs[row].n);
  }
  for (const auto& [name, group] : groups) {
    if (group.times.size() < 2 * group.sizes.size() ||
        std::ranges::any_of(group.times, [](const auto& entry) { return entry.second == 1; })) {
      continue;
    }
    refuse(group.repeat);
  }
}

}  // namespace

std::vector<sim::RunRisks> read_run_risks(const nn::Table& table) {
  const std::size_t scenario = table.column("scenario");
  const std::size_t size = table.column("n");
  const std::optional<std::size_t> variant = table.find("variant");
  const std::optional<std::size_t> diverged = table.find("diverged");
  const std::optional<std::size_t> collapsed = table.find("collapsed");
  std::array<std::optional<std::size_t>, kReadRisks.size()> columns;
  std::ranges::transform(kReadRisks, columns.begin(),
                         [&](std::string_view name) { return table.find(name); });

  std::vector<sim::RunRisks> runs(table.rows());
  std::map<std::pair<std::string, std::string>, std::size_t> first_rows;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    sim::RunRisks& run = runs[row];
    run.scenario = table.text(row, scenario);
    if (run.scenario.empty()) table.refuse(row, scenario, "names no scenario");
    if (variant && !table.text(row, *variant).empty()) run.variant = table.text(row, *variant);
    run.n = table.integer(row, size);
    if (run.n < 1) table.refuse(row, size, "is not a positive sample size");
    for (const auto& column : {diverged, collapsed}) {
      run.failed |=
          column && !table.lacks_label(row, *column) && nn::read_number(table, row, *column) != 0;
    }

    const std::size_t first =
        first_rows.try_emplace({run.scenario, run.variant}, row).first->second;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!columns[k]) continue;
      const std::string_view text = table.text(row, *columns[k]);
      if (!text.empty() && text != "NA") run.risks[k] = table.any_number(row, *columns[k]);
      // Leaving out some runs, which would be the failed ones, would flatter the quartiles.
      if (run.risks[k].has_value() != runs[first].risks[k].has_value()) {
        table.refuse(run.risks[k] ? first : row, *columns[k],
                     "is missing, though other runs of this scenario have that risk; write inf "
                     "for a failed run");
      }
    }
    if (run.risks == decltype(run.risks){}) {
      table.refuse(row, scenario,
                   fmt::format("has no risk in a column named {}", fmt::join(kReadRisks, " or ")));
    }
  }
  const std::optional<std::size_t> replication = table.find("replication");
  replication ? refuse_repeated_replications(table, runs, *replication)
              : refuse_repeated_risks(table, runs, scenario);
  return runs;
}

}  // namespace mlpfleet::tool

#pragma once

// The part of a report that needs only the risks, and so suits any method.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "sim/study/study_summary.hpp"
#include "tool/report/page.hpp"
#include "tool/store/outputs.hpp"

namespace mlpfleet::tool {

/// Empty for nothing, or NaN.
std::string cell_text(std::optional<double> value, std::string_view format = "{:.3g}");

/// Empty in a study without variants, so that the column is left out.
std::string variant_text(const sim::Design& design, const std::string& name);

/// Cuts runs, which are in order, wherever `part_of` changes.
template <class Item>
std::vector<std::span<const Item>> grouped(std::span<const Item> runs, const auto& part_of) {
  std::vector<std::span<const Item>> groups;
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end = std::find_if(first, runs.end(),
                                  [&](const Item& run) { return part_of(run) != part_of(*first); });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

/// It borrows the design and the summary, whose runs of one scenario stand together.
class RiskReport {
 public:
  RiskReport(const sim::Design& design, const sim::StudySummary& summary);

  struct Scenario {
    std::string name;
    std::vector<Figure> figures;  ///< More may be added before `draw`.
  };
  /// Those that have runs, in the runs' order.
  std::vector<Scenario> scenarios;

  [[nodiscard]] Rendering draw(int threads, const std::stop_token& stop);

  /// The page down to the sweeps. Each of `messages` becomes a warning.
  [[nodiscard]] Page begin_page(const std::filesystem::path& folder, const std::string& version,
                                std::span<const std::string> messages) const;

 private:
  const sim::Design& design_;
  const sim::StudySummary& summary_;
  std::vector<Figure> overview_;
  std::vector<Figure> sweeps_;
};

}  // namespace mlpfleet::tool

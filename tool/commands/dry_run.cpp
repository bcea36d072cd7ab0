#include "tool/commands/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "sim/study/schedule.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/columns.hpp"
#include "tool/commands/progress.hpp"
#include "tool/report/estimate.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {
namespace {

std::string hidden_layers_text(const Shape& shape) {
  const std::vector<int> hidden(shape.widths.begin() + 1, shape.widths.end() - 1);
  if (hidden.empty()) return "none";
  if (std::set(hidden.begin(), hidden.end()).size() > 1)
    return fmt::format("{}", fmt::join(hidden, ", "));
  return fmt::format("{} x {}", hidden.front(), hidden.size());
}

/// A row for each variant and size. Scenarios differ in their first and last layers only.
void print_cells(const sim::Plan& plan, const std::vector<sim::Task>& tasks) {
  struct SizeGroup {
    const sim::Cell* largest = nullptr;
    std::size_t fits = 0;
  };
  std::map<std::pair<std::size_t, int>, SizeGroup> groups;
  for (const sim::Cell& cell : plan.cells)
    groups.try_emplace({cell.variant, cell.n}, SizeGroup{&cell});
  for (const sim::Task& task : tasks) {
    groups[{plan.cell(task).variant, plan.cell(task).n}].fits += task.networks;
  }
  std::vector<TextRow> rows = {{"variant", "n", "networks", "width x depth", "most parameters",
                                "learning rate", "l1", "most epochs"}};
  for (const auto& [key, group] : groups) {
    const sim::Variant& variant = plan.design.variants[key.first];
    const Shape& shape = group.largest->recipe.shape;
    const TrainingSettings& training = group.largest->recipe.training;
    TextRow& row = rows.emplace_back(
        TextRow{variant.name, std::to_string(key.second), std::to_string(group.fits),
                hidden_layers_text(shape), std::to_string(shape.parameter_count()),
                fmt::format("{:.3g}", training.learning_rate), fmt::format("{:.3g}", training.l1),
                std::to_string(training.max_epochs)});
    if (variant.settings.estimator != sim::Estimator::network) {
      std::fill(row.begin() + 2, row.end(), "-");
    }
  }
  print_columns(rows);
}

void print_estimates(const sim::Plan& plan, const Backend& backend,
                     const std::vector<sim::Task>& tasks, bool skips, const std::stop_token& stop) {
  fmt::print("Estimated memory: {:.0f} MB.\n", estimate_bytes(plan, backend.threads()) / 1e6);
  std::fflush(stdout);
  const std::vector<TimeRange> ranges = estimate_seconds(plan, backend, stop);
  if (stop.stop_requested()) return;
  const auto wall_time = [&](double TimeRange::* bound) {
    double total = 0;
    for (const sim::Task& task : tasks) total += ranges[task.cell].*bound * task.networks;
    return std::max(total / backend.threads(), ranges[tasks.front().cell].*bound);
  };
  const double least = wall_time(&TimeRange::least);
  const double most = wall_time(&TimeRange::most);
  fmt::print(
      "Estimated time on {}: {}.\n", describe(backend),
      skips && most > 1.5 * least
          ? fmt::format("{} if networks stop early and the penalty kills most units, or else {}",
                        format_duration(least), format_duration(most))
          : format_duration(most));
}

}  // namespace

void print_dry_run(const Assignment& assignment, sim::Shard shard, bool skips,
                   const std::stop_token& stop) {
  const auto& [plan, backend, folder] = assignment;
  StudyResults stored;
  if (holds_study(folder)) {
    stored = read_study(folder);
    extend(stored, plan.design, baseline_name(*backend));
  }
  const std::vector<sim::Task> tasks = sim::pending_tasks(plan, stored.runs, shard);
  std::vector<std::string> names;
  for (const sim::ScenarioDescription& scenario : plan.design.scenarios)
    names.push_back(scenario.name);
  fmt::print("Scenarios {}, with {} replications of each size.\n\n", fmt::join(names, ", "),
             plan.design.replications);
  print_cells(plan, tasks);

  std::size_t networks = 0;
  bool retrains = false;
  for (const sim::Task& task : tasks) {
    if (plan.settings(task).estimator == sim::Estimator::network) networks += task.networks;
    retrains |= plan.retrains(task);
  }
  fmt::print("\n{} runs to compute, with {} networks{}; {} holds {}.\n", tasks.size(), networks,
             retrains ? " before retraining" : "", folder.string(), stored.runs.size());
  if (tasks.empty()) return;
  print_estimates(plan, *backend, tasks, skips && baseline_name(*backend).empty(), stop);
}

}  // namespace mlpfleet::tool

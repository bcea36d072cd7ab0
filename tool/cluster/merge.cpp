#include "tool/cluster/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "mlpfleet/error.hpp"
#include "sim/study/schedule.hpp"

namespace mlpfleet::tool {
namespace {

constexpr std::size_t kMostCellsNamed = 50;

std::string cell_text(const sim::RunKey& key) {
  const std::string variant = key.variant == sim::kDefaultVariant ? "" : ", " + key.variant;
  return fmt::format("{}{}, n = {}", key.scenario, variant, key.n);
}

/// "0-3, 7", from ascending numbers.
std::string ranges_text(const std::set<int>& numbers) {
  std::vector<std::string> ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const int first = *next;
    int last = first;
    while (++next != numbers.end() && *next == last + 1) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

/// Of two results of one run, retraining may have taken one further.
void absorb(std::map<sim::RunKey, sim::Run>& runs, sim::Run run,
            const std::filesystem::path& folder) {
  const auto [place, is_new] = runs.try_emplace(run.key, run);
  sim::Run& known = place->second;
  if (is_new || run.networks.size() < known.networks.size()) return;
  if (run.networks.size() == known.networks.size() && run.risks.mse != known.risks.mse) {
    throw InvalidInput(fmt::format("{} and an earlier folder differ in replication {} of {}",
                                   folder.string(), run.key.replication, cell_text(run.key)));
  }
  known = std::move(run);
}

}  // namespace

Merger::Merger(const std::vector<std::filesystem::path>& folders,
               const std::filesystem::path& out) {
  std::vector<std::filesystem::path> all = folders;
  if (holds_study(out)) {
    if (read_header(out).shard.count > 1) {
      throw InvalidInput(out.string() + " is a shard; the whole study needs a folder of its own");
    }
    all.push_back(out);
  }
  std::map<sim::RunKey, sim::Run> runs;
  for (const std::filesystem::path& folder : all) {
    StudyResults part = read_study(folder);
    if (parts_.empty()) whole_ = {static_cast<const StudyHeader&>(part)};
    whole_.design = extend(part, whole_.design, whole_.baseline);
    for (sim::Run& run : part.runs) absorb(runs, std::move(run), folder);
    parts_.push_back(static_cast<const StudyHeader&>(part));
  }
  for (auto& [key, run] : runs) whole_.runs.push_back(std::move(run));
}

void Merger::write(Store& store) const {
  for (const sim::Run& run : whole_.runs) store.put({run});
  for (const StudyHeader& part : parts_) {
    for_each_network(part.folder, {}, [&](const sim::RunKey& key, sim::KeptNetwork kept) {
      const sim::Run* run = sim::find_run(whole_.runs, key);
      if (run != nullptr && run->evaluated == kept.index) store.put({*run, std::move(kept)});
    });
  }
  store.flush();
}

std::string Merger::missing() const {
  const sim::Plan plan(whole_.design);
  const std::vector<sim::Task> tasks = sim::pending_tasks(plan, whole_.runs);
  if (tasks.empty()) return "";

  const int shards = parts_.front().shard.count;
  const sim::ShardMap map(plan, shards);
  std::set<int> unfinished;
  std::map<sim::RunKey, std::set<int>> by_cell;
  for (const sim::Task& task : tasks) {
    unfinished.insert(map.shard_of(task));
    by_cell[plan.key({task.cell})].insert(task.replication);
  }
  std::string text =
      fmt::format("{} of {} runs are missing", tasks.size(), whole_.design.planned_runs());
  if (shards > 1) {
    text += fmt::format(", from shard{} {} of {}", unfinished.size() > 1 ? "s" : "",
                        ranges_text(unfinished), shards);
  }
  text += ':';
  std::size_t named = 0;
  for (const auto& [cell, replications] : by_cell) {
    if (++named > kMostCellsNamed) {
      return text + fmt::format("\n  and in {} more cells", by_cell.size() - kMostCellsNamed);
    }
    text += fmt::format("\n  {}: replications {}", cell_text(cell), ranges_text(replications));
  }
  return text;
}

}  // namespace mlpfleet::tool

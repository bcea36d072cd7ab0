#pragma once

#include <string>
#include <vector>

#include "tests/sim/helpers.hpp"
#include "tool/report/tables.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {

using namespace sim;

/// Runs or resumes a study, and returns how many tasks that took.
inline std::size_t compute(const std::string& folder, const Design& design, Shard shard = {},
                           const Backend& backend = fastest()) {
  const Plan plan(design);
  Store store(folder, design, "", shard);
  std::size_t tasks = 0;
  run_study(
      plan, store, shard, [&](TaskQueue& queue) { run_tasks(plan, backend, queue); },
      [&](const RoundProgress& now) { tasks += now.done > 0 ? 1 : 0; });
  return tasks;
}

inline std::string csv_of(const std::string& folder) { return runs_csv(read_study(folder).runs); }

/// runs.csv of the design, computed in one go.
inline std::string undisturbed(const Design& design, const Backend& backend = fastest()) {
  const ScratchFolder scratch;
  compute(scratch / "study", design, {}, backend);
  return csv_of(scratch / "study");
}

}  // namespace mlpfleet::tool

// What it costs to hand tasks to other ranks:
//
//   mpirun -np 2 --bind-to none build/bench/bench_ranks SCRATCH_FOLDER
//
// The tasks are almost no work, and rank 0 takes none. So the time between them is a rank's
// overhead for each, and rank 0's CPU time is that of serving and storing them.

#include "tool/cluster/ranks.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <ctime>

#include "sim/design/study_file.hpp"
#include "tests/tool/others_only.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::bench {
namespace {

using namespace sim;
using namespace tool;

constexpr const char* kStudy = R"(
  scenarios = ["A2"]
  sizes = [1]
  replications = 20_000
  network.depth = 0
  training = {restarts = 1, max_epochs = 1}
  validation.size = 1
  evaluation.test_size = 1)";

void coordinate(std::unique_ptr<Link> link, const Assignment& assignment) {
  Coordinator coordinator(std::move(link));
  Store store(assignment.folder, assignment.plan.design, "");
  const auto workforce = [&](TaskQueue& queue) {
    OthersOnly others(queue);
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    coordinator.run_round(assignment, others, {});
    store.flush();
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    const auto tasks = static_cast<double>(queue.networks());
    fmt::print("{} ranks: {:.0f} tasks a second, {:.0f} us of rank 0's CPU time for each\n",
               coordinator.ranks(), tasks / wall.count(), 1e6 * cpu / tasks);
  };
  run_study(assignment.plan, store, {}, workforce, [](const RoundProgress&) {});
}

}  // namespace
}  // namespace mlpfleet::bench

int main(int argc, char** argv) {
  using namespace mlpfleet::bench;
  auto link = join_launched_ranks();
  if (argc != 2 || !link || (link->rank() == 0 && holds_study(argv[1]))) {
    fmt::print(stderr, "usage: mpirun -np N bench_ranks NEW_FOLDER, with N at least 2\n");
    std::quick_exit(2);  // Without waiting for the other ranks.
  }
  const auto prepare = [&] {
    return Assignment{Plan(parse_design(kStudy, "bench")),
                      mlpfleet::make_backend("auto", {.threads = 1}), argv[1]};
  };
  if (link->rank() > 0) {
    work_for_coordinator(*link, prepare, {});
  } else {
    coordinate(std::move(link), prepare());
  }
}

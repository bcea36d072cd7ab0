// The part of check.sh that needs the library alone.
//
//   gpu_probe hashes EPOCHS   trains on the CPU and the card, and compares
//   gpu_probe brief           the same with little work, for compute-sanitizer
//   gpu_probe time LAYERS BATCH SAMPLES NETWORKS   times `cuda` and `cublas` as `mlpfleet bench`
//   does

#include <cstdio>
#include <exception>
#include <sstream>
#include <string>
#include <vector>

#include "bench/throughput/benchmark.hpp"
#include "mlpfleet/fit.hpp"
#include "tests/helpers/problems.hpp"

namespace mlpfleet::bench {
namespace {

/// The thesis's six shapes, a wide one, and every other setting.
std::vector<Job> varied_jobs() {
  std::vector<Job> jobs;
  for (const Workload& workload : thesis_workloads()) {
    jobs.push_back(synthetic_job(workload, 1000, 300));
    jobs.back().settings.learning_rate = 0.005F;  // Thins the network within a few epochs.
  }
  jobs.push_back(synthetic_job({{33, 300, 129, 7}, 600}, 1220, 100));
  jobs.push_back(synthetic_job({{3, 9, 4}, 8}, 100, 0));
  jobs.back().settings = {.l1_on_biases = true,
                          .parameter_bound = 1,
                          .optimizer = Optimizer::sgd,
                          .schedule = Schedule::cosine,
                          .batch_size = 8};
  for (const auto targets : {testing::Targets::probabilities, testing::Targets::responses}) {
    jobs.push_back(testing::make_job({{3, 20, 11, 2}, 120, 50, targets}));
  }
  jobs.back().shape.output_bound = 0.7F;
  return jobs;
}

/// More jobs than the largest card holds, as in a study: blocks pair up, and the queue and the
/// memory are refilled while kernels run.
std::vector<Job> crowd_of_jobs() {
  const std::vector<Workload> workloads = thesis_workloads();
  std::vector<Job> jobs;
  for (std::size_t index = 0; index < 1200; ++index) {
    jobs.push_back(synthetic_job(workloads[index % workloads.size()], 200 + index % 5 * 150, 100));
    jobs.back().settings.learning_rate = 0.005F;
    jobs.back().seed = index;
  }
  return jobs;
}

/// Prints the jobs whose results differ, and a count.
bool card_agrees(std::vector<Job> jobs, int epochs) {
  std::string cpu;
  for (const BackendStatus& status : list_backends()) {
    if (status.usable && !status.baseline && status.name != "cuda") cpu = status.name;
  }
  const auto card = make_backend("cuda");
  for (Job& job : jobs) job.settings.max_epochs = epochs;
  const std::vector<FitResult> expected = fit(*make_backend(cpu), jobs);
  const std::vector<FitResult> actual = fit(*card, jobs);
  std::size_t different = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (testing::bits_of(actual[index]) == testing::bits_of(expected[index])) continue;
    ++different;
    std::printf("job %zu, layers %s: DIFFERENT\n", index,
                describe_layers(jobs[index].shape.widths).c_str());
  }
  std::printf("%s: %zu of %zu results differ from %s's\n", card->description().c_str(), different,
              jobs.size(), cpu.c_str());
  return different == 0;
}

bool card_agrees_on_all(int epochs) {
  std::vector<Job> jobs = varied_jobs();
  jobs.push_back(synthetic_job({{8, 1536, 1536, 3}, 1536}, 1536, 0));  // For the largest tile.
  const bool few_agree = card_agrees(jobs, epochs);
  return card_agrees(crowd_of_jobs(), epochs) && few_agree;
}

/// Prints a line for each timing: its name, and the microseconds of one network's step.
void print_timings(const Workload& workload, int networks) {
  constexpr double kEffort = 2;
  for (const std::string backend : {"cuda", "cublas"}) {
    const BenchmarkPlan plan{{workload}, backend, {}, networks, kEffort};
    for (const Measurement& row : run_benchmark(plan, {}, [](double) {})) {
      std::printf("%s%s %.3f\n", backend.c_str(), row.workload == "training" ? "_training" : "",
                  row.us_per_step);
      std::fflush(stdout);
    }
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "hashes") {
    return card_agrees_on_all(std::stoi(words[1])) ? 0 : 1;
  }
  if (words.size() == 1 && words[0] == "brief") return card_agrees(varied_jobs(), 1) ? 0 : 1;
  if (words.size() != 5 || words[0] != "time") {
    throw InvalidInput("give `hashes EPOCHS`, `brief` or `time LAYERS BATCH SAMPLES NETWORKS`");
  }
  std::vector<int> layers;
  std::istringstream list(words[1]);
  for (std::string width; std::getline(list, width, ',');) layers.push_back(std::stoi(width));
  print_timings({layers, std::stoi(words[2]), std::stoul(words[3])}, std::stoi(words[4]));
  return 0;
}

}  // namespace
}  // namespace mlpfleet::bench

int main(int count, char** words) try {
  return mlpfleet::bench::run({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_probe: %s\n", error.what());
  return 1;
}

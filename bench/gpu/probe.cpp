// What check.sh asks of the library.
//
//   gpu_probe hashes EPOCHS   trains on the CPU and the card, and compares
//   gpu_probe brief           the same with little work, for compute-sanitizer
//   gpu_probe underflow       compares the two on a product that rounds up to 2^-126
//   gpu_probe crossover       times small fleets and predictions on the CPU, the card and `auto`
//   gpu_probe time LAYERS BATCH SAMPLES NETWORKS   times `cuda` and `cublas`, as `bench` does

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <format>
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
  const auto cpu = make_backend("cpu");
  const auto card = make_backend("cuda");
  for (Job& job : jobs) job.settings.max_epochs = epochs;
  const std::vector<FitResult> expected = fit(*cpu, jobs);
  const std::vector<FitResult> actual = fit(*card, jobs);
  std::size_t different = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (testing::bits_of(actual[index]) == testing::bits_of(expected[index])) continue;
    ++different;
    std::printf("job %zu, layers %s: DIFFERENT\n", index,
                describe_layers(jobs[index].shape.widths).c_str());
  }
  std::printf("%s: %zu of %zu results differ from %s's\n", card->description().c_str(), different,
              jobs.size(), cpu->name().c_str());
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

bool card_underflows_alike() {
  const Shape shape{.widths = {1, 1}, .loss = Loss::squared};
  const std::vector parameters = {0x1.000002p-63F, 0.0F};
  const std::vector input = {0x1.fffffcp-64F};
  std::vector<float> on_cpu(1), on_card(1);
  make_backend("cpu")->predictor(shape, parameters)->predict(input, on_cpu);
  make_backend("cuda")->predictor(shape, parameters)->predict(input, on_card);
  std::printf("the CPU gives %a, and the card %a\n", on_cpu[0], on_card[0]);
  return on_cpu == on_card;
}

/// Prints the least milliseconds of three calls, on each backend.
void print_race(const std::string& title, const auto& prepare) {
  static const std::array backends = {make_backend("cpu"), make_backend("cuda"), make_backend()};
  std::printf("%-48s", title.c_str());
  for (const auto& backend : backends) {
    const auto work = prepare(*backend);
    std::chrono::duration<double, std::milli> least = std::chrono::hours(1), total{};
    for (int call = 0; call < 3 && total.count() < 100; ++call) {
      const auto start = std::chrono::steady_clock::now();
      work();
      const decltype(least) took = std::chrono::steady_clock::now() - start;
      least = std::min(least, took);
      total += took;
    }
    std::printf(" %9.3f", least.count());
  }
  std::printf("\n");
}

void print_crossover() {
  std::printf("milliseconds, with %2d threads %28s %9s %9s\n", default_threads(), "cpu", "cuda",
              "auto");
  for (const Workload& workload :
       {Workload{{4, 16, 3}, 32}, Workload{{12, 100, 2}, 32}, thesis_workloads().front(),
        Workload{{20, 64, 64, 3}, 128}, thesis_workloads().back(),
        Workload{{100, 300, 300, 10}, 64}, Workload{{784, 512, 512, 10}, 256}}) {
    const std::string layers = describe_layers(workload.layers);
    Job job = synthetic_job(workload, 16 * std::size_t(workload.batch), 100);
    const double step = dense_step_flops(job.shape, workload.batch);
    job.settings.patience = 0;
    job.settings.max_epochs = static_cast<int>(std::clamp(1e8 / step, 2.0, 200.0));
    for (const int networks : {1, 4, 16, 32, 64, 132, 528}) {
      if (step * networks > 2e10) continue;
      print_race(std::format("{} x {}, {} steps of {}", networks, layers,
                             16 * job.settings.max_epochs, workload.batch),
                 [&](const Backend& backend) {
                   return [&] { fit(backend, std::vector(networks, job)); };
                 });
    }
    for (const std::size_t rows : {1, 100, 10'000}) {
      const std::vector<float> inputs(rows * job.shape.inputs(), 0.5F);
      std::vector<float> outputs(rows * job.shape.outputs());
      print_race(std::format("{} predicts {} rows", layers, rows), [&](const Backend& backend) {
        return [&, predictor = backend.predictor(job.shape, job.parameters)] {
          predictor->predict(inputs, outputs);
        };
      });
    }
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "hashes") {
    return card_agrees_on_all(std::stoi(words[1])) ? 0 : 1;
  }
  if (words.size() == 1 && words[0] == "brief") return card_agrees(varied_jobs(), 1) ? 0 : 1;
  if (words.size() == 1 && words[0] == "underflow") return card_underflows_alike() ? 0 : 1;
  if (words.size() == 1 && words[0] == "crossover") return print_crossover(), 0;
  if (words.size() != 5 || words[0] != "time") {
    throw InvalidInput(
        "give `hashes EPOCHS`, `brief`, `underflow`, `crossover` or `time LAYERS BATCH SAMPLES "
        "NETWORKS`");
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

// The fused step and prediction beside their peers. Names are GROUP/CASE/CONTENDER.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>

#include "bench/peers.hpp"
#include "bench/suites.hpp"
#include "bench/throughput/benchmark.hpp"
#include "kernels/random.hpp"

namespace mlpfleet::bench {
namespace {

enum class TimedWork : bool { step, prediction };

void time_network(benchmark::State& state, const Contender& contender, const Workload& workload,
                  TimedWork work, bool all_live) {
  Job job = synthetic_job(workload, workload.batch, 0);
  // Repeating one batch must not thin the network out.
  job.settings.learning_rate = 1e-9F;
  for (int layer = 0; all_live && layer < job.shape.layers(); ++layer) {
    const auto first = job.parameters.begin();
    std::for_each(first + job.shape.weight_offset(layer), first + job.shape.bias_offset(layer),
                  [](float& weight) { weight /= 16; });
    std::fill(first + job.shape.bias_offset(layer), first + job.shape.weight_offset(layer + 1), 1);
  }
  if (work == TimedWork::step) {
    const auto trainer = contender.backend->trainer(job.shape, job.parameters, job.settings);
    trainer->step(job.training);
    while (state.KeepRunning()) trainer->step(job.training);
    if (!contender.name.ends_with("+skipping")) {
      state.counters["flops"] = {dense_step_flops(job.shape, workload.batch),
                                 benchmark::Counter::kIsIterationInvariantRate};
    }
  } else {
    const auto predictor = contender.backend->predictor(job.shape, job.parameters);
    const std::span inputs(job.training.inputs, job.training.size * job.shape.inputs());
    std::vector<float> outputs(job.training.size * job.shape.outputs());
    predictor->predict(inputs, outputs);
    while (state.KeepRunning()) predictor->predict(inputs, outputs);
  }
}

void add(const std::string& group, const Workload& workload, TimedWork work,
         bool all_live = false) {
  const std::string name =
      group + "/" + describe_layers(workload.layers) + "@" + std::to_string(workload.batch) + "/";
  const int widest = *std::max_element(workload.layers.begin(), workload.layers.end());
  for (const Contender& contender : contenders()) {
    if (widest > contender.widest) continue;
    benchmark::RegisterBenchmark((name + contender.name).c_str(), time_network,
                                 std::cref(contender), workload, work, all_live)
        ->Unit(benchmark::kMicrosecond);
  }
}

Workload rectangle(int inputs, int width, int depth, int classes, int batch) {
  std::vector<int> layers(depth + 2, width);
  layers.front() = inputs;
  layers.back() = classes;
  return {layers, batch};
}

/// Every size is drawn uniformly on a logarithmic scale.
Workload random_workload(std::uint64_t key, int smallest_batch) {
  std::uint64_t draws = 0;
  const auto between = [&](double low, double high) {
    const double share = kernels::unit_interval(kernels::random_bits(key, draws++));
    return static_cast<int>(std::lround(low * std::pow(high / low, share)));
  };
  const int inputs = between(1, 784);
  const int width = between(4, 1024);
  const int depth = between(1, 20);
  const int classes = between(2, 100);
  return rectangle(inputs, width, depth, classes, between(smallest_batch, 1024));
}

}  // namespace

void add_network_benchmarks() {
  for (const Contender& contender : contenders()) {
    check_results(*contender.backend, contender.baseline, rectangle(3, 23, 3, 5, 40));
  }
  for (const Workload& workload : thesis_workloads()) {
    add("thesis", workload, TimedWork::step);
    add("all_live", workload, TimedWork::step, true);
  }
  for (std::uint64_t key = 0; key < 30; ++key) {
    add("random", random_workload(key, 16), TimedWork::step);
    add("prediction", random_workload(key, 1), TimedWork::prediction);
  }
  for (const int width : {8, 64, 256, 1024})
    add("single", rectangle(20, width, 3, 10, 1), TimedWork::prediction);
  for (int width = 1; width <= 130; ++width)
    add("widths", rectangle(4, width, 4, 2, 128), TimedWork::step);
  for (int power = 1; power <= 4096; power *= 2) {
    add("batches", rectangle(4, 48, 4, 2, power), TimedWork::step);
    if (power > 1 && power < 4096)
      add("batches", rectangle(4, 48, 4, 2, power + 1), TimedWork::step);
  }
}

}  // namespace mlpfleet::bench

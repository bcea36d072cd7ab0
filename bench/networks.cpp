// The fused step and prediction beside their peers. Names are GROUP/CASE/CONTENDER.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "bench/peers.hpp"
#include "bench/suites.hpp"
#include "bench/throughput/benchmark.hpp"
#include "kernels/random.hpp"
#include "mlpfleet/network.hpp"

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

void time_latency(benchmark::State& state, const Contender& contender, const Workload& workload) {
  const Network network = initialise({.widths = workload.layers, .loss = Loss::squared}, 1);
  const auto predictor = contender.backend->predictor(network.shape, network.parameters);
  time_one_by_one(state, [&](const float* inputs) {
    float output = 0;
    predictor->predict({inputs, kLatencyInputs}, {&output, 1});
    return output;
  });
}

/// The ways to one update.
enum class Calls : std::uint8_t { step, three_calls, with_input_gradient };
constexpr const char* kCallNames[] = {"step", "three_calls", "with_input_gradient"};

void to_gradient(float* outputs, const float* targets, std::size_t count) {
  const float scale = 2 / static_cast<float>(count);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) outputs[i] = (outputs[i] - targets[i]) * scale;
}

/// The three calls include the caller's own work on the squared error, which `step` has built in.
void time_calls(benchmark::State& state, const Workload& workload, Calls calls) {
  Job job = synthetic_job(workload, workload.batch, 0);
  job.shape.loss = Loss::squared;
  job.settings.learning_rate = 1e-9F;
  const std::span inputs(job.training.inputs, job.training.size * job.shape.inputs());
  const std::vector<float> targets(job.training.size * job.shape.outputs(), 0.5F);
  std::vector<float> outputs(targets.size());
  std::vector<float> input_gradient(calls == Calls::with_input_gradient ? inputs.size() : 0);
  const auto backend = make_backend("cpu", {.threads = 1});
  const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
  while (state.KeepRunning()) {
    if (calls == Calls::step) {
      trainer->step({job.training.size, inputs.data(), nullptr, targets.data()});
      continue;
    }
    trainer->forward(inputs, outputs);
    to_gradient(outputs.data(), targets.data(), outputs.size());
    trainer->backward(outputs, input_gradient);
    trainer->apply();
  }
}

std::string case_name(const std::string& group, const Workload& workload) {
  return group + "/" + describe_layers(workload.layers) + "@" + std::to_string(workload.batch) +
         "/";
}

void add_own_loss(const Workload& workload) {
  for (const Calls calls : {Calls::step, Calls::three_calls, Calls::with_input_gradient}) {
    const std::string name = case_name("own_loss", workload) + kCallNames[static_cast<int>(calls)];
    benchmark::RegisterBenchmark(name.c_str(), time_calls, workload, calls)
        ->Unit(benchmark::kMicrosecond);
  }
}

void add(const std::string& group, const Workload& workload, TimedWork work,
         bool all_live = false) {
  const std::string name = case_name(group, workload);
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
  const int width = between(4, 2048);
  const int depth = between(1, 20);
  const int classes = between(2, 100);
  return rectangle(inputs, width, depth, classes, between(smallest_batch, 1024));
}

}  // namespace

const float* latency_samples() {
  static const std::vector<float> samples = [] {
    std::vector<float> values(kLatencySamples * kLatencyInputs);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = static_cast<float>(2 * kernels::unit_interval(kernels::random_bits(1, at)) - 1);
    return values;
  }();
  return samples.data();
}

void add_network_benchmarks() {
  for (const Contender& contender : contenders()) {
    check_results(*contender.backend, contender.baseline, rectangle(3, 23, 3, 5, 40));
  }
  for (const Workload& workload : thesis_workloads()) {
    add("thesis", workload, TimedWork::step);
    add("all_live", workload, TimedWork::step, true);
    add_own_loss(workload);
  }
  for (const auto& [width, depth, batch] : {std::tuple(400, 2, 256),
                                            {400, 4, 2048},
                                            {640, 3, 1024},
                                            {1024, 2, 256},
                                            {1024, 3, 1024},
                                            {1500, 2, 500},
                                            {2048, 2, 256},
                                            {2048, 2, 2048}})
    add("wide", rectangle(100, width, depth, 10, batch), TimedWork::step);
  for (const int width : {16, 32, 64}) {
    const Workload workload = rectangle(kLatencyInputs, width, 2, 1, 1);
    for (const Contender& contender : contenders()) {
      if (!contender.name.ends_with("+skipping")) continue;
      benchmark::RegisterBenchmark((case_name("latency", workload) + contender.name).c_str(),
                                   time_latency, std::cref(contender), workload)
          ->Unit(benchmark::kMicrosecond);
    }
  }
  for (std::uint64_t key = 100; key < 130; ++key) {
    add("random", random_workload(key, 16), TimedWork::step);
    add("prediction", random_workload(key, 1), TimedWork::prediction);
    add_own_loss(random_workload(key, 16));
  }
  add_own_loss(rectangle(3, 64, 2, 2, 64));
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

#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>

namespace mlpfleet::bench {

void add_network_benchmarks();
void add_operation_benchmarks();
void add_eigen_benchmarks();

inline constexpr int kLatencyInputs = 3;
inline constexpr std::size_t kLatencySamples = 1 << 16;
/// So many that no branch predictor learns them.
const float* latency_samples();

void time_one_by_one(benchmark::State& state, const auto& predict) {
  const float* const samples = latency_samples();
  std::size_t sample = 0;
  for (auto _ : state) {
    benchmark::DoNotOptimize(predict(samples + sample++ % kLatencySamples * kLatencyInputs));
  }
}

}  // namespace mlpfleet::bench

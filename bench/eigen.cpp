// One sample through layers whose sizes are fixed at compile time, which is how real-time libraries
// use Eigen. It is compiled for this very CPU.

#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <memory>

#include "bench/suites.hpp"

namespace mlpfleet::bench {
namespace {

template <int Inputs, int Outputs>
struct FixedLayer {
  Eigen::Matrix<float, Outputs, Inputs> weights = decltype(weights)::Random();
  Eigen::Vector<float, Outputs> biases = decltype(biases)::Random();
  Eigen::Vector<float, Outputs> values;

  void run(const auto& inputs) { values.noalias() = weights * inputs + biases; }
};

template <int Width>
struct FixedNetwork {
  FixedLayer<kLatencyInputs, Width> first;
  FixedLayer<Width, Width> second;
  FixedLayer<Width, 1> last;

  float predict(const float* inputs) {
    first.run(Eigen::Map<const Eigen::Vector<float, kLatencyInputs>>(inputs));
    first.values = first.values.cwiseMax(0);
    second.run(first.values);
    second.values = second.values.cwiseMax(0);
    last.run(second.values);
    return last.values[0];
  }
};

template <int Width>
void time_eigen(benchmark::State& state) {
  const auto network = std::make_unique<FixedNetwork<Width>>();
  benchmark::DoNotOptimize(network.get());
  time_one_by_one(state, [&](const float* inputs) { return network->predict(inputs); });
}

}  // namespace

void add_eigen_benchmarks() {
  benchmark::RegisterBenchmark("latency/3,16x2,1@1/eigen", time_eigen<16>)
      ->Unit(benchmark::kMicrosecond);
  benchmark::RegisterBenchmark("latency/3,32x2,1@1/eigen", time_eigen<32>)
      ->Unit(benchmark::kMicrosecond);
  benchmark::RegisterBenchmark("latency/3,64x2,1@1/eigen", time_eigen<64>)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace mlpfleet::bench

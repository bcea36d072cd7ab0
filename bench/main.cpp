#include <benchmark/benchmark.h>

#include <string>

#include "bench/peers.hpp"
#include "bench/suites.hpp"

int main(int argc, char** argv) {
  using namespace mlpfleet::bench;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const Contender& contender : contenders()) {
    benchmark::AddCustomContext(contender.name, contender.backend->description());
    benchmark::AddCustomContext("peak " + contender.name,
                                std::to_string(contender.backend->measure_peak()));
  }
  add_network_benchmarks();
  add_operation_benchmarks();
#if defined(MLPFLEET_HAS_EIGEN)
  add_eigen_benchmarks();
#endif
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

#include "bench/throughput/workloads.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "kernels/random.hpp"
#include "mlpfleet/network.hpp"

namespace mlpfleet::bench {

std::vector<Workload> thesis_workloads() {
  const auto shape = [](int width, int depth, std::size_t samples) {
    std::vector<int> layers(depth + 2, width);
    layers.front() = 1;
    layers.back() = 2;
    return Workload{layers, 128, samples};
  };
  return {shape(18, 11, 4096), shape(23, 11, 0), shape(30, 12, 16'384),
          shape(38, 13, 0),    shape(49, 14, 0), shape(62, 15, 131'072)};
}

std::string describe_layers(const std::vector<int>& layers) {
  std::string text;
  for (auto run = layers.begin(); run != layers.end();) {
    const auto end = std::find_if(run, layers.end(), [&](int width) { return width != *run; });
    text += (text.empty() ? "" : ",") + std::to_string(*run);
    if (end - run > 1) text += "x" + std::to_string(end - run);
    run = end;
  }
  return text;
}

Job synthetic_job(const Workload& workload, std::size_t samples, std::size_t validation_samples) {
  struct WorkloadData {
    std::vector<float> inputs;
    std::vector<std::int32_t> labels;
  };
  Network network = initialise({workload.layers}, 1);
  const int inputs = network.shape.inputs();
  const int classes = network.shape.outputs();
  const auto data = std::make_shared<WorkloadData>();
  std::uint64_t draws = 0;
  const auto uniform = [&] { return kernels::unit_interval(kernels::random_bits(1, draws++)); };
  for (std::size_t sample = 0; sample < samples + validation_samples; ++sample) {
    for (int i = 0; i < inputs; ++i) data->inputs.push_back(static_cast<float>(uniform()));
    // The classes lie round a circle, and noise blurs where the first input falls on it.
    const double place = data->inputs[sample * inputs] + 0.25 * (uniform() + uniform());
    data->labels.push_back(static_cast<std::int32_t>(place * classes) % classes);
  }
  return {.shape = network.shape,
          .parameters = std::move(network.parameters),
          .training = {samples, data->inputs.data(), data->labels.data()},
          .validation = {validation_samples, data->inputs.data() + samples * inputs,
                         data->labels.data() + samples},
          .settings = {.batch_size = workload.batch, .monitor_penalty = true},
          .data_owner = data};
}

}  // namespace mlpfleet::bench

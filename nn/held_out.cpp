#include "nn/held_out.hpp"

#include <algorithm>
#include <memory>

namespace mlpfleet::nn {

void evaluate_mean(const Backend& backend, const Shape& shape,
                   std::span<const std::span<const float>> networks, const DataView& data,
                   Evaluation& evaluation) {
  constexpr std::size_t kBlock = 1024;
  const std::size_t width = shape.outputs();
  std::vector<std::unique_ptr<Predictor>> predictors;
  for (const std::span<const float> parameters : networks)
    predictors.push_back(backend.predictor(shape, parameters));
  std::vector<double> targets(shape.targets());
  for (std::size_t first = 0; first < data.size; first += kBlock) {
    const DataView block = slice(shape, data, first, kBlock);
    std::vector<float> outputs(block.size * width);
    std::vector<double> means(outputs.size());
    for (const auto& predictor : predictors) {
      predictor->predict({block.inputs, block.size * shape.inputs()}, outputs);
      for (std::size_t at = 0; at < means.size(); ++at)
        means[at] += outputs[at] / static_cast<double>(networks.size());
    }
    for (std::size_t row = 0; row < block.size; ++row) {
      const std::span predicted(&means[row * width], width);
      const double weight = block.weights == nullptr ? 1 : block.weights[row];
      if (block.labels != nullptr) {
        evaluation.add(predicted, block.labels[row], weight);
      } else {
        std::copy_n(block.targets + row * targets.size(), targets.size(), targets.begin());
        evaluation.add(predicted, targets, weight);
      }
    }
  }
}

}  // namespace mlpfleet::nn

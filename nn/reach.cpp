#include "nn/reach.hpp"

#include <algorithm>
#include <cmath>

#include "mlpfleet/predict.hpp"
#include "nn/encoded_task.hpp"
#include "nn/scaling.hpp"
#include "nn/weighted_samples.hpp"

namespace mlpfleet::nn {

std::vector<double> scales_within_reach(const Backend& backend, const TrainTask& task,
                                        const Model& trained) {
  // In units of the scale.
  constexpr double kHeadingOut = 10;
  constexpr double kOutOfReach = 100;
  const Shape& shape = trained.network.shape;
  const Scaling& scaling = trained.output_scaling;
  if (shape.loss == Loss::squared || scaling.scale.empty() || task.options.start != nullptr)
    return {};
  const EncodedTask encoded(task, trained);
  const WeightedSamples data(encoded.samples, {});
  const std::size_t outputs = shape.outputs();
  const auto distance = [&](double value, std::size_t at) {
    return std::abs(value - scaling.mean[at % outputs]) / scaling.scale[at % outputs];
  };
  const auto target_distance = [&](std::size_t at) {
    return distance(value_at(data.samples.targets, at / shape.levels()), at);
  };
  std::size_t first_far = 0;
  while (first_far < data.rows() * outputs && target_distance(first_far) <= kOutOfReach)
    ++first_far;
  if (first_far == data.rows() * outputs) return {};

  Model on_encoded = trained;
  on_encoded.input_names.clear();
  on_encoded.numbered_columns = 0;
  on_encoded.encodings.assign(data.samples.columns, {});
  const std::vector<double> predicted = predict(backend, on_encoded, data.samples.inputs);
  std::vector<std::vector<double>> headed_for(shape.targets());
  for (std::size_t at = 0; at < predicted.size(); ++at) {
    if (distance(predicted[at], at) <= kHeadingOut) continue;
    headed_for[at % outputs / shape.levels()].push_back(target_distance(at));
  }
  std::vector<double> scales(shape.targets());
  for (std::size_t response = 0; response < scales.size(); ++response) {
    if (headed_for[response].empty()) continue;
    const double typical = SortedColumn(headed_for[response], 1, 0, {}).quantile(0.75);
    if (typical > kOutOfReach)
      scales[response] = scaling.scale[response * shape.levels()] * typical / kEasyReach;
  }
  return std::ranges::max(scales) > 0 ? scales : std::vector<double>();
}

}  // namespace mlpfleet::nn

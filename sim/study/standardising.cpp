#include "sim/study/standardising.hpp"

#include <algorithm>

#include "mlpfleet/train.hpp"

namespace mlpfleet::sim {

Standardising::Standardising(Shape shape, const Dataset& training) : shape_(std::move(shape)) {
  const Samples samples{.columns = shape_.inputs(),
                        .inputs = training.inputs,
                        .outputs = shape_.targets(),
                        .labels = training.labels,
                        .targets = training.targets,
                        .loss = shape_.loss};
  const Model scaled = untrained_model(
      {samples, {.hidden = {}, .huber_delta = shape_.huber_delta, .quantiles = shape_.quantiles}});
  inputs_ = scaled.input_scaling;
  outputs_ = scaled.output_scaling;
  shape_.huber_delta = scaled.network.shape.huber_delta;
  if (shape_.output_bound == kUnbounded || outputs_.mean.empty()) return;
  shape_.output_bound = static_cast<float>(shape_.output_bound / outputs_.scale[0]);
  // An output that starts beyond the bound would get no gradient.
  first_output_ = std::clamp(static_cast<float>(outputs_.mean[0] / outputs_.scale[0]),
                             -0.9F * shape_.output_bound, 0.9F * shape_.output_bound);
  outputs_.mean[0] = 0;
}

std::vector<float> Standardising::start(std::vector<float> parameters) const {
  for (std::size_t at = shape_.bias_offset(shape_.layers() - 1); at < parameters.size(); ++at)
    parameters[at] += first_output_;
  return parameters;
}

void Standardising::apply(Dataset& data) const {
  const auto scale = [](std::vector<float>& values, const Scaling& scaling, std::size_t width) {
    for (std::size_t at = 0; at < values.size() && !scaling.mean.empty(); ++at) {
      values[at] =
          static_cast<float>((values[at] - scaling.mean[at % width]) / scaling.scale[at % width]);
    }
  };
  scale(data.inputs, inputs_, shape_.inputs());
  scale(data.targets, outputs_, 1);
}

void Standardising::undo(std::vector<float>& parameters) const {
  const std::size_t inputs = inputs_.mean.size();
  for (int unit = 0; unit < shape_.widths[1] && inputs > 0; ++unit) {
    double bias = parameters[shape_.bias_offset(0) + unit];
    for (std::size_t input = 0; input < inputs; ++input) {
      float& weight = parameters[unit * inputs + input];
      weight = static_cast<float>(weight / inputs_.scale[input]);
      bias -= weight * inputs_.mean[input];
    }
    parameters[shape_.bias_offset(0) + unit] = static_cast<float>(bias);
  }
  if (outputs_.mean.empty()) return;
  // A study has one response, whose levels share a scaling.
  const int last = shape_.layers() - 1;
  const std::size_t biases = shape_.bias_offset(last);
  for (std::size_t at = shape_.weight_offset(last); at < parameters.size(); ++at) {
    parameters[at] = static_cast<float>(parameters[at] * outputs_.scale[0] +
                                        (at >= biases ? outputs_.mean[0] : 0));
  }
}

}  // namespace mlpfleet::sim

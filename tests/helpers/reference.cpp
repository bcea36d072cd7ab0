#include "tests/helpers/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "tests/helpers/problems.hpp"

namespace mlpfleet::testing {
namespace {

/// The inputs, then each layer's values.
std::vector<Doubles> layer_values(const Shape& shape, const Doubles& parameters, const float* x) {
  std::vector<Doubles> values{Doubles(x, x + shape.inputs())};
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const double* weight = &parameters[shape.weight_offset(layer)];
    const double* const bias = &parameters[shape.bias_offset(layer)];
    Doubles next(bias, bias + shape.widths[layer + 1]);
    for (double& unit : next) {
      for (const double input : values.back()) unit += *weight++ * input;
      if (layer + 1 < shape.layers()) unit = std::max(unit, 0.0);
    }
    values.push_back(next);
  }
  return values;
}

Doubles through_head(const Shape& shape, Doubles values) {
  if (!shape.is_classifier()) {
    const double bound = shape.output_bound;
    for (double& value : values) value = std::clamp(value, -bound, bound);
    return values;
  }
  const double largest = *std::max_element(values.begin(), values.end());
  double sum = 0;
  for (const double value : values) sum += std::exp(value - largest);
  for (double& value : values) value -= largest + std::log(sum);
  return values;
}

/// Returns the gradient at the inputs.
Doubles add_gradient(const Shape& shape, const Doubles& parameters,
                     const std::vector<Doubles>& values, Doubles delta, Doubles& gradient) {
  for (int layer = shape.layers() - 1; layer >= 0; --layer) {
    const Doubles& inputs = values[layer];
    Doubles earlier(inputs.size());
    std::size_t weight = shape.weight_offset(layer);
    std::size_t bias = shape.bias_offset(layer);
    for (const double unit : delta) {
      gradient[bias++] += unit;
      for (std::size_t input = 0; input < inputs.size(); ++input, ++weight) {
        gradient[weight] += unit * inputs[input];
        if (layer == 0 || inputs[input] > 0) earlier[input] += unit * parameters[weight];
      }
    }
    delta = earlier;
  }
  return delta;
}

/// A regression's loss of one output, and its slope.
std::pair<double, double> error_loss(const Shape& shape, double error, int output) {
  const double delta = shape.huber_delta;
  if (shape.loss == Loss::squared) return {error * error, 2 * error};
  if (shape.loss == Loss::huber) {
    if (std::abs(error) <= delta) return {error * error / 2, error};
    return {delta * (std::abs(error) - delta / 2), std::copysign(delta, error)};
  }
  const double level = shape.quantiles[output % shape.quantiles.size()];
  const double slope = error > 0 ? 1 - level : -level;
  return {slope * error, slope};
}

double weight_of(const DataView& data, std::size_t sample) {
  return data.weights == nullptr ? 1 : data.weights[sample];
}

/// The factor for each weight, and the other for each bias.
Doubles by_parameter(const Shape& shape, double of_weights, double of_biases) {
  Doubles factors(shape.parameter_count(), of_weights);
  for (int layer = 0; layer < shape.layers(); ++layer) {
    std::fill_n(&factors[shape.bias_offset(layer)], shape.widths[layer + 1], of_biases);
  }
  return factors;
}

}  // namespace

Doubles reference_outputs(const Shape& shape, const Doubles& parameters, const DataView& data) {
  Doubles all;
  for (std::size_t sample = 0; sample < data.size; ++sample) {
    const float* const x = data.inputs + sample * shape.inputs();
    Doubles outputs = through_head(shape, layer_values(shape, parameters, x).back());
    for (auto first = outputs.begin(); first != outputs.end(); first += shape.levels()) {
      std::sort(first, first + shape.levels());
    }
    all.insert(all.end(), outputs.begin(), outputs.end());
  }
  return all;
}

double reference_loss(const Shape& shape, const Doubles& parameters, const DataView& data,
                      Doubles* gradient) {
  if (gradient != nullptr) gradient->assign(parameters.size(), 0);
  const int count = shape.outputs();
  double total_weight = 0;
  for (std::size_t sample = 0; sample < data.size; ++sample)
    total_weight += weight_of(data, sample);
  double loss = 0;
  for (std::size_t sample = 0; sample < data.size; ++sample) {
    const auto values = layer_values(shape, parameters, data.inputs + sample * shape.inputs());
    const Doubles outputs = through_head(shape, values.back());
    const double share = weight_of(data, sample) / total_weight;
    Doubles delta(count);
    for (int k = 0; k < count; ++k) {
      const double target = data.labels != nullptr
                                ? static_cast<double>(data.labels[sample] == k)
                                : data.targets[(sample * count + k) / shape.levels()];
      if (shape.loss == Loss::cross_entropy) {
        loss -= share * target * outputs[k];
        delta[k] = share * (std::exp(outputs[k]) - target);
      } else {
        const auto [value, slope] = error_loss(shape, outputs[k] - target, k);
        loss += share * value / count;
        if (outputs[k] == values.back()[k]) delta[k] = share * slope / count;
      }
    }
    if (gradient != nullptr) add_gradient(shape, parameters, values, delta, *gradient);
  }
  return loss;
}

ReferencePass reference_pass(const Shape& shape, const Doubles& parameters, const DataView& data,
                             std::span<const float> output_gradient) {
  ReferencePass pass{.parameter_gradient = Doubles(parameters.size())};
  for (std::size_t sample = 0; sample < data.size; ++sample) {
    const auto values = layer_values(shape, parameters, data.inputs + sample * shape.inputs());
    const Doubles delta = widen(output_gradient.subspan(sample * shape.outputs(), shape.outputs()));
    const Doubles at_inputs =
        add_gradient(shape, parameters, values, delta, pass.parameter_gradient);
    pass.outputs.insert(pass.outputs.end(), values.back().begin(), values.back().end());
    pass.input_gradient.insert(pass.input_gradient.end(), at_inputs.begin(), at_inputs.end());
  }
  return pass;
}

double reference_penalty(const Shape& shape, const Doubles& parameters,
                         const TrainingSettings& settings) {
  const Doubles l1 = by_parameter(shape, settings.l1, settings.l1_on_biases ? settings.l1 : 0);
  const Doubles l2 = by_parameter(shape, settings.l2, 0);
  double penalty = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    penalty += l1[i] * std::abs(parameters[i]) + l2[i] * parameters[i] * parameters[i] / 2;
  }
  return penalty;
}

ReferenceFit reference_fit(const Job& job) {
  const TrainingSettings& settings = job.settings;
  const double beta1 = settings.beta1;
  const double beta2 = settings.beta2;
  const double bound = settings.parameter_bound;
  const auto samples = static_cast<double>(job.training.size);
  const double total_steps = settings.max_epochs * std::ceil(samples / settings.batch_size);
  const Doubles l1 = by_parameter(job.shape, settings.l1, settings.l1_on_biases ? settings.l1 : 0);
  const Doubles l2 = by_parameter(job.shape, settings.l2, 0);
  const auto mean_weight = [](const DataView& data) {
    double sum = 0;
    for (std::size_t sample = 0; sample < data.size; ++sample) sum += weight_of(data, sample);
    return sum / static_cast<double>(data.size);
  };

  ReferenceFit fit{widen(job.parameters)};
  Doubles& w = fit.parameters;
  Doubles m(w.size());
  Doubles v(w.size());
  Doubles gradient;
  int t = 0;
  for (int epoch = 0; epoch < settings.max_epochs; ++epoch) {
    double loss = 0;
    for (std::size_t first = 0; first < job.training.size; first += settings.batch_size) {
      const DataView batch = slice(job.shape, job.training, first, settings.batch_size);
      const double weight = mean_weight(batch) / mean_weight(job.training);
      loss +=
          weight * reference_loss(job.shape, w, batch, &gradient) * static_cast<double>(batch.size);
      double rate = settings.learning_rate;
      if (settings.schedule == Schedule::cosine) {
        rate *= (1 + std::cos(std::numbers::pi * t / total_steps)) / 2;
      }
      ++t;
      const double corrected = rate * std::sqrt(1 - std::pow(beta2, t)) / (1 - std::pow(beta1, t));
      for (std::size_t i = 0; i < w.size(); ++i) {
        const double g =
            weight * gradient[i] + l2[i] * w[i] + (w[i] == 0 ? 0 : std::copysign(l1[i], w[i]));
        m[i] = beta1 * m[i] + (1 - beta1) * g;
        v[i] = beta2 * v[i] + (1 - beta2) * g * g;
        w[i] -= settings.optimizer == Optimizer::sgd
                    ? rate * g
                    : corrected * m[i] / (std::sqrt(v[i]) + settings.epsilon);
        w[i] = std::clamp(w[i], -bound, bound);
      }
    }
    fit.training_losses.push_back(loss / samples);
    fit.validation_losses.push_back(reference_loss(job.shape, w, job.validation));
    fit.penalties.push_back(reference_penalty(job.shape, w, settings));
  }
  return fit;
}

Doubles central_differences(Doubles at, double step,
                            const std::function<double(const Doubles&)>& objective) {
  Doubles slopes;
  for (double& value : at) {
    const double centre = value;
    value = centre + step;
    const double above = objective(at);
    value = centre - step;
    slopes.push_back((above - objective(at)) / (2 * step));
    value = centre;
  }
  return slopes;
}

}  // namespace mlpfleet::testing

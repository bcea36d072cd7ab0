#include "tests/helpers/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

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
  if (shape.loss == Loss::squared) {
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

void add_gradient(const Shape& shape, const Doubles& parameters, const std::vector<Doubles>& values,
                  Doubles delta, Doubles& gradient) {
  for (int layer = shape.layers() - 1; layer >= 0; --layer) {
    const Doubles& inputs = values[layer];
    Doubles earlier(inputs.size());
    std::size_t weight = shape.weight_offset(layer);
    std::size_t bias = shape.bias_offset(layer);
    for (const double unit : delta) {
      gradient[bias++] += unit;
      for (std::size_t input = 0; input < inputs.size(); ++input, ++weight) {
        gradient[weight] += unit * inputs[input];
        if (inputs[input] > 0) earlier[input] += unit * parameters[weight];
      }
    }
    delta = earlier;
  }
}

/// Each parameter's L1 factor.
Doubles penalty_factors(const Job& job) {
  Doubles factors(job.parameters.size(), job.settings.l1);
  for (int layer = 0; layer < job.shape.layers() && !job.settings.l1_on_biases; ++layer) {
    std::fill_n(&factors[job.shape.bias_offset(layer)], job.shape.widths[layer + 1], 0);
  }
  return factors;
}

}  // namespace

Doubles reference_outputs(const Shape& shape, const Doubles& parameters, const DataView& data) {
  Doubles all;
  for (std::size_t sample = 0; sample < data.size; ++sample) {
    const float* const x = data.inputs + sample * shape.inputs();
    const Doubles outputs = through_head(shape, layer_values(shape, parameters, x).back());
    all.insert(all.end(), outputs.begin(), outputs.end());
  }
  return all;
}

double reference_loss(const Shape& shape, const Doubles& parameters, const DataView& data,
                      Doubles* gradient) {
  if (gradient != nullptr) gradient->assign(parameters.size(), 0);
  const int count = shape.outputs();
  const auto samples = static_cast<double>(data.size);
  double loss = 0;
  for (std::size_t sample = 0; sample < data.size; ++sample) {
    const auto values = layer_values(shape, parameters, data.inputs + sample * shape.inputs());
    const Doubles outputs = through_head(shape, values.back());
    Doubles delta(count);
    for (int k = 0; k < count; ++k) {
      const double target = data.labels != nullptr ? static_cast<double>(data.labels[sample] == k)
                                                   : data.targets[sample * count + k];
      if (shape.loss == Loss::cross_entropy) {
        loss -= target * outputs[k];
        delta[k] = (std::exp(outputs[k]) - target) / samples;
      } else {
        loss += std::pow(outputs[k] - target, 2) / count;
        if (outputs[k] == values.back()[k]) delta[k] = 2 * (outputs[k] - target) / count / samples;
      }
    }
    if (gradient != nullptr) add_gradient(shape, parameters, values, delta, *gradient);
  }
  return loss / samples;
}

ReferenceFit reference_fit(const Job& job) {
  const TrainingSettings& settings = job.settings;
  const double beta1 = settings.beta1;
  const double beta2 = settings.beta2;
  const double bound = settings.parameter_bound;
  const auto samples = static_cast<double>(job.training.size);
  const double total_steps = settings.max_epochs * std::ceil(samples / settings.batch_size);
  const Doubles l1 = penalty_factors(job);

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
      loss += reference_loss(job.shape, w, batch, &gradient) * static_cast<double>(batch.size);
      double rate = settings.learning_rate;
      if (settings.schedule == Schedule::cosine) {
        rate *= (1 + std::cos(std::numbers::pi * t / total_steps)) / 2;
      }
      ++t;
      const double corrected = rate * std::sqrt(1 - std::pow(beta2, t)) / (1 - std::pow(beta1, t));
      for (std::size_t i = 0; i < w.size(); ++i) {
        const double g = gradient[i] + (w[i] == 0 ? 0 : std::copysign(l1[i], w[i]));
        m[i] = beta1 * m[i] + (1 - beta1) * g;
        v[i] = beta2 * v[i] + (1 - beta2) * g * g;
        w[i] -= settings.optimizer == Optimizer::sgd
                    ? rate * g
                    : corrected * m[i] / (std::sqrt(v[i]) + settings.epsilon);
        w[i] = std::clamp(w[i], -bound, bound);
      }
    }
    double penalty = 0;
    for (std::size_t i = 0; i < w.size(); ++i) penalty += l1[i] * std::abs(w[i]);
    fit.training_losses.push_back(loss / samples);
    fit.validation_losses.push_back(reference_loss(job.shape, w, job.validation));
    fit.penalties.push_back(penalty);
  }
  return fit;
}

}  // namespace mlpfleet::testing

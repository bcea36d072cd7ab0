#include "mlpfleet/network.hpp"

#include <cmath>
#include <span>

#include "kernels/random.hpp"
#include "mlpfleet/error.hpp"

namespace mlpfleet {
namespace {

/// Keeps these streams apart from the batch order's, which may come from the same seed.
constexpr std::uint64_t kWeightStreams = 0x7765'6967'6874'73U;

/// The standard deviation of a standard normal that is cut off at +-2.
constexpr double kTruncatedDeviation = 0.87962566103423978;

/// Uniform on (-1, 1), symmetric about 0, from the top 32 bits.
double signed_unit(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::uint32_t>(bits >> 32)) + 0.5) * 0x1p-31 - 1;
}

/// exp(z^2 / 2) for |z| <= 2, within 1e-8. The C library's exp differs between machines.
double inverse_bell(double z) {
  const double x = z * z / 8;
  double series = 1;
  for (const double inverse : {1. / 9, 1. / 8, 1. / 7, 1. / 6, 1. / 5, 1. / 4, 1. / 3, .5, 1.}) {
    series = 1 + series * (x * inverse);
  }
  const double square = series * series;
  return square * square;
}

/// By rejection from a uniform on (-2, 2), which keeps three draws in five.
void fill_truncated_normal(std::span<float> weights, double deviation, std::uint64_t key) {
  const double scale = deviation / kTruncatedDeviation;
  std::size_t filled = 0;
  for (std::uint64_t draw = 0; filled < weights.size(); ++draw) {
    const std::uint64_t bits = kernels::random_bits(key, draw);
    const double z = 2 * signed_unit(bits);
    weights[filled] = static_cast<float>(scale * z);
    filled += static_cast<std::uint32_t>(bits) * inverse_bell(z) < 0x1p32 ? 1 : 0;
  }
}

void fill_uniform(std::span<float> weights, double bound, std::uint64_t key) {
  for (std::size_t index = 0; index < weights.size(); ++index) {
    weights[index] = static_cast<float>(bound * signed_unit(kernels::random_bits(key, index)));
  }
}

struct LayerSlots {
  int fan_in;
  int fan_out;
  std::span<float> parameters;  ///< The weights, and then the biases.
  bool is_first;
  bool is_last;

  [[nodiscard]] std::span<float> weights() const {
    return parameters.first(parameters.size() - fan_out);
  }
};

/// Hidden layers keep the size of their signal, so depth does not starve the gradient, and their
/// biases spread the ReLUs' kinks over the data. Output weights of exactly 0 would pass no gradient
/// back, while the L1 penalty erased the layers below.
void fill_quietly(const LayerSlots& layer, std::uint64_t key) {
  const double bound = std::sqrt(6.0 / layer.fan_in);
  if (layer.is_last) return fill_uniform(layer.weights(), bound / 8, key);
  fill_uniform(layer.parameters, bound, key);
  if (!layer.is_first) return;
  for (float& weight : layer.weights()) weight /= 2;
}

void fill_layer(const LayerSlots& layer, Initialisation initialisation, std::uint64_t key) {
  switch (initialisation) {
    case Initialisation::he:
      if (!layer.is_last)
        return fill_truncated_normal(layer.weights(), std::sqrt(2.0 / layer.fan_in), key);
      return fill_uniform(layer.weights(), std::sqrt(6.0 / (layer.fan_in + layer.fan_out)), key);
    case Initialisation::pytorch:
      return fill_uniform(layer.parameters, std::sqrt(1.0 / layer.fan_in), key);
    case Initialisation::quiet:
      return fill_quietly(layer, key);
  }
  throw InvalidInput("unknown initialisation");
}

}  // namespace

Network initialise(const Shape& shape, std::uint64_t seed, Initialisation initialisation) {
  check(shape);
  Network network{shape, std::vector<float>(shape.parameter_count())};
  const std::uint64_t layer_keys = kernels::random_bits(seed, kWeightStreams);
  float* next = network.parameters.data();
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const int fan_in = shape.widths[layer];
    const int fan_out = shape.widths[layer + 1];
    const std::span parameters(next, (fan_in + std::size_t{1}) * fan_out);
    fill_layer({fan_in, fan_out, parameters, layer == 0, layer + 1 == shape.layers()},
               initialisation, kernels::random_bits(layer_keys, layer));
    next += parameters.size();
  }
  return network;
}

}  // namespace mlpfleet

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

const Shape kSquareLayers{{200, 200, 200, 100}};

std::vector<double> weights_of(const Network& network, int layer) {
  return {&network.parameters[network.shape.weight_offset(layer)],
          &network.parameters[network.shape.bias_offset(layer)]};
}

/// Kolmogorov's statistic times sqrt(n). The right distribution exceeds 1.95 once in 1,000 seeds.
double kolmogorov(std::vector<double> values, auto&& distribution) {
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t rank = 0; rank < values.size(); ++rank) {
    distance = std::max(distance, std::abs(distribution(values[rank]) - (rank + 0.5) / count));
  }
  return distance * std::sqrt(count);
}

/// The correlation of values with mean 0, in units of its standard error under independence.
double correlation_z(std::span<const double> left, std::span<const double> right) {
  const auto dot = [](auto a, auto b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  return dot(left, right) / std::sqrt(dot(left, left) * dot(right, right) / left.size());
}

TEST(Initialise, HiddenWeightsAreNormalCutOffAtTwoSigma) {
  const std::vector<double> weights = weights_of(initialise({{300, 150, 2}}, 1), 0);
  const double sigma = std::sqrt(2.0 / 300) / 0.87962566103423978;
  const auto normal = [&](double x) { return (1 + std::erf(x / sigma / std::sqrt(2.0))) / 2; };
  const double tail = normal(-2 * sigma);
  EXPECT_LT(kolmogorov(weights, [&](double x) { return (normal(x) - tail) / (1 - 2 * tail); }),
            1.95);
  EXPECT_GT(kolmogorov(weights, normal), 4) << "the test cannot tell it from a whole normal";

  const auto [lowest, highest] = std::minmax_element(weights.begin(), weights.end());
  EXPECT_NEAR(*lowest, -1.995 * sigma, 0.005 * sigma);
  EXPECT_NEAR(*highest, 1.995 * sigma, 0.005 * sigma);
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  EXPECT_NEAR(squares / weights.size() / (2.0 / 300), 1, 0.02);
}

TEST(Initialise, OutputWeightsAreGlorotUniform) {
  const double bound = std::sqrt(6.0 / (200 + 100));
  const std::vector<double> weights = weights_of(initialise(kSquareLayers, 1), 2);
  EXPECT_LT(kolmogorov(weights, [&](double x) { return (x + bound) / (2 * bound); }), 1.95);
  EXPECT_LE(*std::max_element(weights.begin(), weights.end()), bound);
}

TEST(Initialise, BiasesAreZero) {
  const Network network = initialise(kSquareLayers, 1);
  for (int layer = 0; layer < kSquareLayers.layers(); ++layer) {
    const float* const biases = &network.parameters[kSquareLayers.bias_offset(layer)];
    const int count = kSquareLayers.widths[layer + 1];
    EXPECT_EQ(std::count(biases, biases + count, 0.0F), count);
  }
}

TEST(Initialise, SeedsLayersAndNeighboursAreUncorrelated) {
  const Network network = initialise(kSquareLayers, 1);
  const std::vector<double> first = weights_of(network, 0);
  const std::span all(first);
  EXPECT_NEAR(correlation_z(first, weights_of(initialise(kSquareLayers, 2), 0)), 0, 3.3);
  EXPECT_NEAR(correlation_z(first, weights_of(network, 1)), 0, 3.3);
  EXPECT_NEAR(correlation_z(all.first(all.size() - 1), all.subspan(1)), 0, 3.3);
}

// Stored studies are extended by later releases, so these bits may never change.
TEST(Initialise, ASeedAlwaysGivesTheSameBits) {
  std::uint64_t hash = 0;
  for (const float parameter : initialise({{3, 37, 18, 5}}, 2021).parameters) {
    hash = kernels::random_bits(hash, std::bit_cast<std::uint32_t>(parameter));
  }
  EXPECT_EQ(hash, 13681979509375717048U);
}

TEST(Initialise, RefusesABadShapeBeforeAllocating) {
  EXPECT_REFUSED(initialise({{2, 0, 2}}, 1), "width");
  EXPECT_REFUSED(initialise({{kMaxWidth, kMaxWidth, 2}}, 1), "parameters");
}

}  // namespace
}  // namespace mlpfleet::test

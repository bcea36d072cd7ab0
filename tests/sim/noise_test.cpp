#include <algorithm>
#include <cmath>

#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

TEST(Noise, HasTheQuantilesOfTheTables) {
  EXPECT_NEAR(NoiseLaw::named("normal").quantile(0.975), 1.959964, 1e-6);
  EXPECT_NEAR(NoiseLaw::named("laplace").quantile(0.25), -std::log(2), 1e-6);
  EXPECT_NEAR(NoiseLaw::named("t(2)").quantile(0.95), 2.919986, 1e-6);
}

TEST(Noise, LeavesEachLevelsShareOfResponsesBelowItsTrueQuantile) {
  constexpr std::size_t kSize = 40'000;
  const std::vector<float> levels{0.02F, 0.3F, 0.9F};
  for (const char* law : {"normal", "laplace", "t(1)", "t(2.5)"}) {
    const Scenario scenario({.name = "r",
                             .function = "5 * x1",
                             .noise_formula = "0.1 + x1^2",
                             .noise_law = NoiseLaw::named(law)});
    const Dataset data = scenario.sample(1, kSize);
    const std::vector<double> quantiles = scenario.quantiles(data.inputs, levels);
    for (std::size_t k = 0; k < levels.size(); ++k) {
      double share = 0;
      for (std::size_t i = 0; i < kSize; ++i)
        share += data.targets[i] < quantiles[3 * i + k] ? 1.0 / kSize : 0;
      EXPECT_NEAR(share, levels[k], 4 * std::sqrt(levels[k] * (1 - levels[k]) / kSize)) << law;
    }
  }
}

TEST(Noise, IsRefusedWhereItMakesNoSense) {
  for (const char* law : {"cauchy", "t()", "t(0.5)", "t(3)x", "t(3x)"})
    EXPECT_REFUSED(NoiseLaw::named(law), "must be");
  EXPECT_REFUSED(Scenario({.name = "r", .function = "x1", .noise_formula = "x1 - 0.001"}),
                 "it must be from 0");
  ScenarioDescription classes = binary("x1");
  classes.noise_law = NoiseLaw::named("laplace");
  EXPECT_REFUSED(Scenario(classes), "noise belongs to a function");
}

}  // namespace
}  // namespace mlpfleet::sim

#include <algorithm>
#include <cmath>

#include "sim/scenario/stream.hpp"
#include "sim/statistics/rates.hpp"
#include "sim/statistics/risk.hpp"
#include "sim/statistics/small_values.hpp"
#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();

TEST(Risk, MatchesTheDefinitions) {
  const Scenario scenario(
      {"own", 1, "", {"x1 > 0.5 ? x1 / 2 : 0", "0.25", "0.75 - (x1 > 0.5 ? x1 / 2 : 0)"}});
  const TestSet test(scenario, scenario.sample_inputs(1, 1'001));
  const std::vector<double> truth = scenario.truth(test.inputs());
  std::vector<float> predicted;
  double kl = 0, truncated = 0, mse = 0, largest = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    predicted.push_back(static_cast<float>(-6 * uniform_at(2, i)));
    const double q = std::exp(static_cast<double>(predicted[i]));
    if (truth[i] > 0) {
      kl += truth[i] * std::log(truth[i] / q) / 1'001;
      truncated += truth[i] * std::min(1.5, std::log(truth[i] / q)) / 1'001;
    }
    mse += (q - truth[i]) * (q - truth[i]) / 1'001;
    largest = std::max(largest, std::abs(q - truth[i]));
  }
  const Risks risks = test.score(predicted, 1.5);
  EXPECT_NEAR(*risks.kl, kl, 1e-12);
  EXPECT_NEAR(*risks.kl_truncated, truncated, 1e-12);
  EXPECT_LT(truncated, 0.9 * kl);
  EXPECT_NEAR(risks.mse, mse, 1e-7);
  EXPECT_NEAR(risks.max_error, largest, 1e-7);
  EXPECT_FALSE(risks.collapsed);
}

TEST(Risk, FlagsCollapseAndMakesNaNInfinite) {
  const TestSet test(Scenario(binary("x1")), {0.25, 0.5, 0.75});
  std::vector<float> predicted = {-2, -0.1454F, -2, -0.1454F, -2.001F, -0.1453F};
  EXPECT_TRUE(test.score(predicted).collapsed);
  predicted[4] = -2.1F;
  EXPECT_FALSE(test.score(predicted).collapsed);
  predicted[4] = NAN;
  const Risks risks = test.score(predicted);
  EXPECT_EQ((std::array{*risks.kl, *risks.kl_truncated, risks.mse, risks.max_error}),
            (std::array{kInf, kInf, kInf, kInf}));
  EXPECT_FALSE(risks.collapsed);
}

TEST(Risk, OfARegressionIsTheSquaredErrorToTheTrueFunction) {
  const Risks risks =
      TestSet(Scenario({.function = "4 * x1"}), {0.25, 0.5}).score(std::vector{2.0F, -1.0F});
  EXPECT_EQ(risks.mse, 5);
  EXPECT_EQ(risks.max_error, 3);
  EXPECT_FALSE(risks.kl);
}

TEST(Quantile, TakesTheMidpointAndCountsFailuresAsWorst) {
  std::vector<double> values;
  for (int i = 40; i >= 1; --i) values.push_back(i);
  EXPECT_EQ(quantile(values, 0.25), 10.5);
  EXPECT_EQ(quantile({5, 1, 3, 2, 4}, 0.25), 2);
  EXPECT_EQ(quantile({NAN, 1, -kInf, 3, 2}, 0.5), 3);
  EXPECT_EQ(quantile({NAN, 1}, 0.25), kInf);
}

/// Log-normal risks around 0.3 n^theta2 (ln n)^2.
RisksBySize simulated_risks(double theta2, double spread, std::size_t replications,
                            std::uint64_t key) {
  RisksBySize risks;
  for (int n = 4'096; n <= 131'072; n *= 2) {
    std::vector<double>& values = risks[n] = std::vector<double>(replications);
    NoiseLaw().add(kernels::random_bits(key, n), 0, std::vector(replications, spread), values);
    for (double& value : values)
      value = 0.3 * std::pow(n, theta2) * std::pow(std::log(n), 2) * std::exp(value);
  }
  return risks;
}

TEST(Rate, OnlyTheMeanShowsRareFailuresThatDoNotFall) {
  RisksBySize risks;
  for (const int n : {1'000, 10'000, 100'000}) risks[n] = {1.0 / n, 1.0 / n, 1.0 / n, 1.0 / n, 1};
  const auto fit = [&](Summary summary) {
    return fit_rate(risks, {.log_power = 0, .summary = summary});
  };
  EXPECT_NEAR(fit(Summary::median).theta2, -1, 1e-6);
  EXPECT_NEAR(fit(Summary::mean).theta2, 0, 1e-3);
  EXPECT_LT(fit(Summary::mean).theta2_low, -0.5);  // A resample may miss them.
}

TEST(Rate, IsNotFittedToASizeWhoseRunsAllFailed) {
  std::vector<RunRisks> runs{
      {"s", "v", 10, {1.0}, true}, {"s", "v", 10, {1.0}}, {"s", "v", 100, {0.1}}};
  EXPECT_FALSE(std::isnan(fit_rates(runs).front().fit.theta2));
  runs[1].failed = true;
  EXPECT_TRUE(std::isnan(fit_rates(runs).front().fit.theta2));
}

TEST(Rate, RecoversAnExactCurveWithoutClamping) {
  for (const double theta2 : {-2.5, -1.0, -0.3, 0.4}) {
    const RateFit fit = fit_rate(simulated_risks(theta2, 0, 2, 1), {.resamples = 100});
    EXPECT_NEAR(fit.theta2, theta2, 1e-9);
    EXPECT_NEAR(fit.theta1, 0.3, 1e-8);
    EXPECT_NEAR(fit.theta2_high - fit.theta2_low, 0, 1e-9);
    EXPECT_NEAR(fit.slope, theta2 + 0.2, 0.005);
    EXPECT_NEAR(fit_rate(simulated_risks(theta2, 0, 1, 1), {.log_power = 0}).theta2, fit.slope,
                0.001);
  }
}

TEST(Rate, FindsTheGlobalOptimumOfWildQuartiles) {
  for (std::uint64_t key = 0; key < 30; ++key) {
    const RisksBySize risks = simulated_risks(-1, 2, 1, key);
    const auto misfit = [&](double theta2) {
      double sum = 0, squares = 0;
      for (const auto& [n, values] : risks) {
        const double ratio = std::pow(n, theta2) * std::pow(std::log(n), 2) / values[0];
        sum += ratio;
        squares += ratio * ratio;
      }
      return 6 - sum * sum / squares;
    };
    const double found = misfit(fit_rate(risks).theta2);
    for (int step = -800; step < 600; ++step) ASSERT_LE(found, misfit(step / 100.0) + 1e-9) << key;
  }
}

TEST(Rate, IntervalsCoverTheTruth) {
  int covered = 0;
  double width = 0;
  for (std::uint64_t key = 0; key < 200; ++key) {
    const RateFit fit = fit_rate(simulated_risks(-0.7, 0.5, 40, key), {.resamples = 200});
    covered += fit.theta2_low <= -0.7 && -0.7 <= fit.theta2_high;
    width += (fit.theta2_high - fit.theta2_low) / 200;
  }
  EXPECT_GE(covered, 182);
  EXPECT_NEAR(width, 0.146, 0.02);  // 2 * 1.96 asymptotic standard errors.
}

TEST(Rate, DoesNotDependOnTheOrderOfRuns) {
  RisksBySize risks = simulated_risks(-1, 0.5, 10, 1);
  const RateFit fit = fit_rate(risks);
  for (auto& cell : risks) std::reverse(cell.second.begin(), cell.second.end());
  EXPECT_EQ(fit_rate(risks).theta2_low, fit.theta2_low);
  EXPECT_NE(fit_rate(risks, {.seed = 2}).theta2_low, fit.theta2_low);
}

TEST(Rate, SaysWhatItCannotKnow) {
  EXPECT_TRUE(std::isnan(fit_rate({{100, {1, 2}}}).theta2));
  EXPECT_TRUE(std::isnan(fit_rate({{100, {1, 2}}, {200, {kInf, NAN}}}).theta2));
  EXPECT_TRUE(std::isnan(fit_rate({{100, {1, 2}}, {200, {0, 0}}}).theta2));
  EXPECT_TRUE(std::isnan(fit_rate({{100, {1}}, {200, {1}}}).theta2_low));
  const RateFit shaky = fit_rate({{100, {1, 1, 1, 1, 1}}, {200, {1, 1, kInf, kInf, kInf}}});
  EXPECT_TRUE(std::isfinite(shaky.theta2));
  EXPECT_EQ(shaky.theta2_high, kInf);
}

std::vector<double> alphas(const Scenario& scenario) {
  std::vector<double> values;
  for (const SmallValueBound& bound : small_value_bounds(scenario, 1'000'000, 1))
    values.push_back(bound.alpha);
  return values;
}

TEST(SmallValues, FindsTheThesisIndices) {
  for (const auto& [name, alpha] : std::map<std::string, double>{{"A1", 0.5},
                                                                 {"A2", 0.5},
                                                                 {"B1", 0.5},
                                                                 {"B2", 1},
                                                                 {"A3", 0.5},
                                                                 {"A4", 1},
                                                                 {"C5", 1},
                                                                 {"C6", 0.5}}) {
    const std::vector<double> found = alphas(built_in(name));
    EXPECT_NEAR(*std::min_element(found.begin(), found.end()), alpha, 0.1) << name;
  }
}

TEST(SmallValues, TellsSteepTailsFromClassesThatStayAwayFromZero) {
  using ::testing::DoubleNear;
  using ::testing::ElementsAre;
  EXPECT_THAT(alphas(Scenario(binary("sqrt(x1) * (2 + W(0.5, x1)) / 4"))),
              ElementsAre(DoubleNear(2, 0.4), kInf));
  EXPECT_THAT(alphas(Scenario(binary("(x1 + x2 + x3 + x4) / 4", 4))),
              ElementsAre(DoubleNear(4, 0.4), DoubleNear(4, 0.4)));
  EXPECT_THAT(alphas(Scenario(binary("0.1 + (x1 + x2 + x3 + x4) / 5", 4))),
              ElementsAre(kInf, kInf));
  EXPECT_THAT(alphas(Scenario(binary("x1", 1, "x1 > 0.5"))), ElementsAre(kInf, DoubleNear(1, 0.1)));
  EXPECT_THAT(alphas(Scenario(binary("max(0, x1 - 0.5)"))), ElementsAre(0, kInf));
  EXPECT_NEAR(small_value_bounds(Scenario(binary("x1 / 4")), 1'000'000, 1)[0].constant, 4, 0.8);
}

}  // namespace
}  // namespace mlpfleet::sim

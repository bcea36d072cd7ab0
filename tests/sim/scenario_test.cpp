#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "sim/scenario/stream.hpp"
#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kSmooth = std::numeric_limits<double>::infinity();
constexpr std::size_t kDraws = 40'000;
constexpr double kKolmogorovLimit = 1.95;  // Exceeded with probability 0.001.

/// sqrt(n) times the largest gap between the sample's distribution function and `cdf`.
double kolmogorov(const std::vector<float>& values, const std::function<double(double)>& cdf,
                  std::size_t column = 0, std::size_t columns = 1) {
  std::vector<float> sample;
  for (std::size_t i = column; i < values.size(); i += columns) sample.push_back(values[i]);
  std::sort(sample.begin(), sample.end());
  const auto n = static_cast<double>(sample.size());
  double gap = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    gap = std::max(gap, std::abs(cdf(sample[i]) - (static_cast<double>(i) + 0.5) / n) + 0.5 / n);
  }
  return gap * std::sqrt(n);
}

double normal_cdf(double z) { return std::erfc(-z / std::sqrt(2)) / 2; }

double pyramid_cdf(double x) {
  const double whole = std::floor(2 * x);
  const double offset = x - whole / 2 - 0.25;
  return whole / 2 + 0.25 + 4 * offset * std::abs(offset);
}

std::vector<double> closed_form(const std::string& name, const float* x) {
  const double cosine = std::cos(2 * kPi * x[0]);
  const double sine = std::sin(2 * kPi * x[0]);
  if (name[1] == '1') return {(1 + cosine) / 2, (1 - cosine) / 2};
  if (name[1] == '2') return {(1 + sine) / 2, (1 - sine) / 2};
  if (name[1] == '3') return {(1 + cosine) / 3, (1 - cosine) / 3, 1.0 / 3};
  if (name[1] == '4') return {2.0 * x[0] / 3, 2 * (1.0 - x[0]) / 3, 1.0 / 3};
  const double p = std::pow((0.0 + x[0] + x[1]) / 2, name[1] == '5' ? 2 : 4);
  return {p, 1 - p};
}

class BuiltInSampler : public ::testing::TestWithParam<std::string> {};

TEST_P(BuiltInSampler, FitsItsClosedForm) {
  const std::string& name = GetParam();
  const Scenario scenario = built_in(name);
  const std::size_t d = scenario.dimension();
  const std::size_t classes = scenario.outputs();
  const Dataset data = scenario.sample(stream_key(1, name, kDraws, 0, Role::training), kDraws);
  const std::function<double(double)> cdf =
      name[0] == 'B' ? pyramid_cdf : +[](double x) { return x; };
  for (std::size_t j = 0; j < d; ++j)
    EXPECT_LT(kolmogorov(data.inputs, cdf, j, d), kKolmogorovLimit);

  // Pearson's test of the labels, within 16 cells of the inputs.
  const std::vector<double> truth = scenario.truth(data.inputs);
  std::vector<double> observed(16 * classes), expected(16 * classes);
  double worst_error = 0;
  for (std::size_t i = 0; i < kDraws; ++i) {
    const float* x = &data.inputs[i * d];
    const std::size_t cell = (d == 1 ? int(x[0] * 16) : int(x[0] * 4) * 4 + int(x[1] * 4)) % 16;
    const std::vector<double> p = closed_form(name, x);
    ++observed[cell * classes + data.labels[i]];
    for (std::size_t k = 0; k < classes; ++k) {
      expected[cell * classes + k] += p[k];
      worst_error = std::max(worst_error, std::abs(p[k] - truth[i * classes + k]));
    }
  }
  EXPECT_LT(worst_error, 1e-15);
  double chi_squared = 0;
  for (std::size_t i = 0; i < observed.size(); ++i)
    chi_squared += std::pow(observed[i] - expected[i], 2) / expected[i];
  EXPECT_LT(chi_squared, classes == 2 ? 39.3 : 62.5);  // The 0.999 quantiles at 16 and 32 degrees.
}

INSTANTIATE_TEST_SUITE_P(Thesis, BuiltInSampler,
                         ::testing::Values("A1", "A2", "B1", "B2", "A3", "A4", "C5", "C6"),
                         [](const auto& test) { return test.param; });

TEST(Sampling, TheFitTestSeesAWrongDensity) {
  EXPECT_GT(kolmogorov(built_in("A1").sample_inputs(1, kDraws), pyramid_cdf), 5 * kKolmogorovLimit);
}

TEST(Sampling, UniformCoordinatesAreIndependent) {
  const std::vector<float> inputs = built_in("C5").sample_inputs(1, kDraws);
  std::vector<float> products;
  for (std::size_t i = 0; i < inputs.size(); i += 2) products.push_back(inputs[i] * inputs[i + 1]);
  EXPECT_LT(kolmogorov(products, [](double t) { return t - t * std::log(t); }), kKolmogorovLimit);
}

TEST(Sampling, FollowsADensityInSeveralVariables) {
  const std::vector<float> inputs =
      Scenario(binary("0.5", 3, "7 * x1 * x3^2")).sample_inputs(1, kDraws);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x * x; }, 0, 3), kKolmogorovLimit);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x; }, 1, 3), kKolmogorovLimit);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x * x * x; }, 2, 3), kKolmogorovLimit);
}

TEST(Sampling, FollowsADensityThatIsNoProduct) {
  const auto inputs = Scenario(binary("0.5", 2, "x1 + x2 < 1")).sample_inputs(1, kDraws);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x * (2 - x); }, 1, 2), kKolmogorovLimit);
}

TEST(Sampling, TakesAProductApart) {
  std::string squares = "0";
  for (int j = 4; j <= 30; ++j) squares += " + (x" + std::to_string(j) + " - 0.5)^2";
  const Scenario scenario(binary(
      "0.5", 30, "(x3 + x1 < 1) * (x2 - 2) / (x2 - 2)^3 * exp(-(" + squares + ") / (2 * 0.05^2))"));
  const auto inputs = scenario.sample_inputs(1, kDraws);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x * (2 - x); }, 2, 30), kKolmogorovLimit);
  EXPECT_LT(kolmogorov(inputs, [](double x) { return x / (2 - x); }, 1, 30), kKolmogorovLimit);
  EXPECT_LT(kolmogorov(
                inputs, [](double x) { return normal_cdf((x - 0.5) / 0.05); }, 29, 30),
            kKolmogorovLimit);
  double covariance = 0;
  for (std::size_t i = 0; i < inputs.size(); i += 30) {
    ASSERT_LE(inputs[i] + inputs[i + 2], 1.0001);
    covariance += (inputs[i + 3] - 0.5) * (inputs[i + 4] - 0.5) / kDraws;
  }
  EXPECT_NEAR(covariance / (0.05 * 0.05), 0, 0.02);
  EXPECT_EQ(scenario.sample_inputs(1, 1, 5)[7], inputs[5 * 30 + 7]);
}

TEST(Sampling, FindsAPeakThatHoldsHalfTheMassInAHundredThousandthOfTheRange) {
  const Scenario scenario(
      binary("0.5", 1, "1 + exp(-((x1 - 0.3137) / 1e-5)^2 / 2) / (1e-5 * sqrt(2 * pi))"));
  EXPECT_LT(kolmogorov(scenario.sample_inputs(1, kDraws),
                       [](double x) { return (x + normal_cdf((x - 0.3137) / 1e-5)) / 2; }),
            kKolmogorovLimit);
}

TEST(Sampling, FollowsADensityThatIsOnlyALimitAtAFace) {
  const Scenario scenario(binary("0.5", 1, "x1 > 0 ? -x1 * log(x1) : 0"));
  EXPECT_LT(kolmogorov(scenario.sample_inputs(1, kDraws),
                       [](double x) { return x * x * (1 - 2 * std::log(x)); }),
            kKolmogorovLimit);
}

TEST(Sampling, FindsAPeakNarrowerThanFp32) {
  const auto inputs =
      Scenario(binary("0.5", 1, "1 + (abs(x1 - 0.3) < 1e-10) * 5e9")).sample_inputs(1, kDraws);
  EXPECT_NEAR(std::count(inputs.begin(), inputs.end(), 0.3F), kDraws / 2.0, 400);
}

TEST(Sampling, FindsANarrowPeakInThreeVariables) {
  const Scenario scenario(
      binary("0.5", 3, "1e-20 + exp(-((x1 - 0.5)^2 + (x2 - 0.21)^2 + (x3 - 0.9)^2) / 2e-8)"));
  EXPECT_LT(kolmogorov(
                scenario.sample_inputs(1, kDraws),
                [](double x) { return normal_cdf((x - 0.21) / 1e-4); }, 1, 3),
            kKolmogorovLimit);
}

TEST(Sampling, APointDependsOnItsKeyAndNumberAlone) {
  const Scenario scenario = built_in("B2");
  const Dataset whole = scenario.sample(7, 3'000);
  const Dataset part = scenario.sample(7, 1'500, Targets::sampled, 777);
  EXPECT_TRUE(std::equal(part.inputs.begin(), part.inputs.end(), whole.inputs.begin() + 777));
  EXPECT_TRUE(std::equal(part.labels.begin(), part.labels.end(), whole.labels.begin() + 777));
  const Dataset exact = scenario.sample(7, 3'000, Targets::exact);
  const std::vector<double> truth = scenario.truth(whole.inputs);
  EXPECT_EQ(exact.inputs, whole.inputs);
  EXPECT_EQ(exact.targets, std::vector<float>(truth.begin(), truth.end()));
  EXPECT_NE(scenario.sample(8, 3'000).inputs, whole.inputs);
}

TEST(Sampling, EveryPartOfAKeyMatters) {
  const std::set keys = {
      stream_key(1, "A1", 8, 2, Role::training), stream_key(2, "A1", 8, 2, Role::training),
      stream_key(1, "A2", 8, 2, Role::training), stream_key(1, "A1", 2, 8, Role::training),
      stream_key(1, "A1", 8, 3, Role::training), stream_key(1, "A1", 8, 2, Role::validation)};
  EXPECT_EQ(keys.size(), 6U);
}

// Stored studies resume on the same data, so these bits may never change.
TEST(Sampling, GivesTheSameBitsOnEveryMachine) {
  std::uint64_t hash = 0;
  const auto absorb = [&](const auto& values) {
    for (const double value : values)
      hash = kernels::random_bits(hash, std::bit_cast<std::uint64_t>(value));
  };
  for (const Scenario& scenario : {built_in("B1"), built_in("A3"), built_in("C6"),
                                   Scenario({.name = "own",
                                             .dimension = 2,
                                             .density = "exp(x1) + x2^1.5",
                                             .function = "W(0.5, x1) + log(1 + x2)"})}) {
    const Dataset data = scenario.sample(
        stream_key(1, scenario.description().name, 2'000, 0, Role::training), 2'000);
    absorb(data.inputs);
    absorb(data.labels);
    absorb(data.targets);
    absorb(scenario.truth(data.inputs));
  }
  EXPECT_EQ(hash, 2914466058594391332U);
}

TEST(Sampling, RegressionNoiseIsNormal) {
  const Scenario scenario({.name = "own", .function = "3 * x1", .noise = 0.5});
  Dataset data = scenario.sample(1, kDraws);
  EXPECT_TRUE(data.labels.empty());
  for (std::size_t i = 0; i < kDraws; ++i) data.targets[i] -= 3 * data.inputs[i];
  EXPECT_LT(kolmogorov(data.targets, [](double e) { return normal_cdf(e / 0.5); }),
            kKolmogorovLimit);
}

TEST(Sampling, NeverDrawsAClassOfProbabilityZero) {
  const Dataset data = Scenario({"own", 1, "", {"0", "0.9999995", "0"}}).sample(1, kDraws);
  EXPECT_THAT(data.labels, ::testing::Each(1));
}

std::string fault_of(const ScenarioDescription& description) {
  return refusal_of([&] { Scenario{description}; });
}

TEST(ScenarioCheck, RefusesBadProbabilitiesWithTheFormulaAndAPoint) {
  EXPECT_THAT(fault_of(binary("x1 - 0.25")), HasSubstr("\"x1 - 0.25\" is -0.25 at x1 = 0;"));
  EXPECT_THAT(fault_of(binary("x2 * x1 / x1", 2)), HasSubstr("is not a number at x1 = 0, x2 = 0"));
  EXPECT_THAT(fault_of(binary("1 / x1")), HasSubstr("\"1 / x1\" is inf at x1 = 0"));
  EXPECT_THAT(
      fault_of({"own", 1, "", {"x1", "0.5"}}),
      HasSubstr("scenario \"own\": the probabilities \"x1\", \"0.5\" sum to 0.5 at x1 = 0"));
}

TEST(ScenarioCheck, FindsNarrowFaults) {
  EXPECT_THAT(fault_of(binary("0.5 - exp(-((x1 - 0.123456)^2 + (x2 - 0.7)^2) * 1e14)", 2)),
              HasSubstr("at x1 = 0.12345"));
  EXPECT_THAT(
      fault_of({"own", 1, "", {"x1 / 2", "1 - x1 / 2 - 0.1 * (abs(x1 - 0.654321) < 1e-8)"}}),
      HasSubstr("sum to 0.9 at x1 = 0.65432"));
  EXPECT_THAT(fault_of(binary("0.5", 1, "1 - 2 * (abs(x1 - 0.654321) < 1e-8)")),
              HasSubstr("negative (-1) at x1 = 0.65432"));
}

TEST(ScenarioCheck, RefusesBadDensitiesWithTheFormulaAndAPoint) {
  const std::map<std::string, std::string> cases = {{"x1 - 0.5", "negative (-0.5) at x1 = 0"},
                                                    {"1 / sqrt(x1)", "unbounded"},
                                                    {"1 / abs(x1 - 0.31234)", "x1 = 0.31234"},
                                                    {"1 / abs(x1 - x2 * pi - 0.0123)", "unbounded"},
                                                    {"-log(abs(x1 - 1 / pi))", "unbounded"},
                                                    {"0", "zero everywhere"},
                                                    {"x1 - x1", "zero everywhere"},
                                                    {"x1 > 2", "zero everywhere"},
                                                    {"0 * x1 * x2", "zero everywhere"},
                                                    {"x1 * (x2 - x2)", "zero everywhere"},
                                                    {"x1 / abs(x2 - 1 / pi)", "unbounded"},
                                                    {"x1 == 0.5", "zero everywhere"},
                                                    {"sqrt(x1 - 0.5)", "not a number"},
                                                    {"abs(x1 - x2) < 1e-12", "too concentrated"}};
  for (const auto& [density, cause] : cases) {
    EXPECT_THAT(fault_of(binary("0.5", 2, density)),
                AllOf(HasSubstr('"' + density + '"'), HasSubstr(cause), HasSubstr("x1 = ")));
  }
}

TEST(ScenarioCheck, AcceptsWhatIsOnlyNearTheLimits) {
  EXPECT_EQ(fault_of(binary("0.5", 2, "exp(1000 * x1 + 1000 * x2 - 2000)")), "(accepted)");
  for (const char* density : {"x1 > 0.5 ? sqrt(x1 - 0.5) : 0", "1 - x1 * (2 - x1)", "1e-200 * x1",
                              "1e200", "x1^x1", "sin(pi * x1)", "-cos(pi * (x1 + 0.5))"}) {
    EXPECT_EQ(fault_of(binary("sin(pi * x1)^2", 1, density)), "(accepted)");
  }
}

TEST(ScenarioCheck, RefusesAnIncompleteDescription) {
  EXPECT_THAT(fault_of(binary("0.5", 0)), HasSubstr("dimension"));
  EXPECT_THAT(fault_of(binary("x2")), HasSubstr("\"x2\" is unknown"));
  EXPECT_THAT(fault_of({"own", 1, "", {"1"}}), HasSubstr("2 to 1000 classes"));
  EXPECT_THAT(fault_of({.probabilities = {"0.5", "0.5"}, .function = "x1"}), HasSubstr("not both"));
  EXPECT_THAT(fault_of({.function = "log(x1)"}), HasSubstr("is -inf at x1 = 0"));
  EXPECT_THAT(fault_of({.function = "x1", .noise = -1}), HasSubstr("noise"));
  EXPECT_THAT(fault_of({.probabilities = {"x1", "1 - x1"}, .noise = 1}),
              HasSubstr("noise belongs"));
  EXPECT_THAT(fault_of({.function = "x1", .composition = {{0, 1}}}), HasSubstr("composition"));
}

TEST(Theory, GivesTheClassificationExponents) {
  const auto rate = [](int d, double alpha, double beta) {
    return -*theory_exponent(
        {.dimension = d, .probabilities = {"", ""}, .alpha = alpha, .beta = beta});
  };
  EXPECT_DOUBLE_EQ(rate(1, 0.25, 0.5), 5.0 / 13);
  EXPECT_DOUBLE_EQ(rate(1, 0.5, 0.5), 3.0 / 7);
  EXPECT_DOUBLE_EQ(rate(1, 1, 0.5), 0.5);
  EXPECT_DOUBLE_EQ(rate(1, 2, 0.5), 0.5);
  EXPECT_DOUBLE_EQ(rate(1, 0.25, 1.5), 15.0 / 23);
  EXPECT_DOUBLE_EQ(rate(4, 2, kSmooth), 1);
  EXPECT_DOUBLE_EQ(rate(1, 0.5, kSmooth), 1);
  EXPECT_DOUBLE_EQ(rate(4, 0.5, 0.5), 3.0 / 19);
  EXPECT_FALSE(theory_exponent(binary("x1")));
}

TEST(Theory, GivesTheRegressionExponents) {
  const auto expect = [](int d, const std::vector<CompositionStage>& stages, double rate,
                         double unstructured) {
    const ScenarioDescription scenario{.dimension = d, .function = "0", .composition = stages};
    EXPECT_DOUBLE_EQ(-*theory_exponent(scenario), rate);
    EXPECT_DOUBLE_EQ(-*unstructured_exponent(scenario), unstructured);
  };
  expect(1, {{1, 0.5}}, 0.5, 0.5);
  for (const int d : {2, 5, 10}) {
    expect(d, {{1, 1.5}, {d, kSmooth}}, 0.75, 3.0 / (3 + d));
    expect(d, {{1, 1.5}, {d, kSmooth}, {1, 0.5}}, 0.5, 1.0 / (1 + d));
    expect(d, {{d, kSmooth}, {1, 0.5}}, 0.5, 1.0 / (1 + d));
  }
  expect(4, {{4, kSmooth}, {1, 0.5}, {1, 0.5}}, 1.0 / 3, 1.0 / 9);
  EXPECT_EQ(theory_exponent({.dimension = 2, .beta = 1, .function = "0"}), -0.5);
  EXPECT_FALSE(theory_exponent({.function = "0"}));
}

}  // namespace
}  // namespace mlpfleet::sim

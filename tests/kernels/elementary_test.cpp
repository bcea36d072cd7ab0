#include "kernels/elementary.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "kernels/lanes/scalar.hpp"
#include "kernels/summation.hpp"
#include "tests/helpers/problems.hpp"

namespace mlpfleet::kernels {
namespace {

/// The largest error on a grid over [from, to], in units of the result's last place.
double worst_ulps(float from, float to, const std::function<Scalar(Scalar)>& ours,
                  const std::function<double(double)>& exact) {
  constexpr int kPoints = 20'011;
  double worst = 0;
  for (int i = 1; i <= kPoints; ++i) {
    const float x = from + (to - from) * static_cast<float>(i) / kPoints;
    const double ulp = std::ldexp(1.0, std::max(std::ilogb(exact(x)), -126) - 23);
    const double error = std::abs(ours(x).value - exact(x)) / ulp;
    if (!(error <= worst)) worst = error;
    if (std::isnan(worst)) break;
  }
  return worst;
}

TEST(Elementary, ExpIsWithinTwoUlps) {
  const auto ours = [](Scalar x) { return exp_of_nonpositive(x); };
  EXPECT_LE(worst_ulps(-87, 0, ours, [](double x) { return std::exp(x); }), 2);
  EXPECT_EQ(ours(0).value, 1);
  EXPECT_EQ(ours(-kUnbounded).value, 0);
  EXPECT_TRUE(std::isnan(ours(std::nanf("")).value));
}

TEST(Elementary, LogIsWithinThreeUlps) {
  const auto ours = [](Scalar x) { return log_of_positive(x); };
  for (const float to : {1.001F, 3.0F, 65536.0F}) {
    EXPECT_LE(worst_ulps(1, to, ours, [](double x) { return std::log(x); }), 3);
  }
  EXPECT_EQ(ours(1).value, 0);
  EXPECT_TRUE(std::isnan(ours(std::nanf("")).value));
}

TEST(Elementary, SineIsWithinThreeUlps) {
  EXPECT_LE(worst_ulps(
                0, 1, [](Scalar x) { return quarter_sine(x); },
                [](double x) { return std::sin(x * std::numbers::pi / 2); }),
            3);
}

TEST(Scalar, FmaRoundsOnce) {
  // The exact sum lies just below a halfway point, onto which a double would round it.
  const float a = 1 + 0x1p-23F;
  const float b = (1 - 0x1p-23F) * 0x1p-24F;
  ASSERT_NE(static_cast<float>(1.0 * a * b + a), std::fma(a, b, a));
  EXPECT_EQ(fma(Scalar(a), b, a).value, std::fma(a, b, a));

  const std::vector<float> values = testing::random_floats(30'000, 1);
  for (std::size_t i = 0; i < values.size(); i += 3) {
    ASSERT_EQ(fma(Scalar(values[i]), values[i + 1], values[i + 2]).value,
              std::fma(values[i], values[i + 1], values[i + 2]));
  }
}

TEST(CompensatedSum, StaysAccurateOverAMillionTerms) {
  CompensatedSum sum;
  for (int i = 0; i < 1'000'000; ++i) sum.add(0.1F);
  EXPECT_FLOAT_EQ(sum.total, 100'000);
}

}  // namespace
}  // namespace mlpfleet::kernels

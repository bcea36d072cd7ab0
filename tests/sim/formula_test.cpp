#include "sim/formula/formula.hpp"

#include <cmath>
#include <numbers>

#include "sim/formula/elementary.hpp"
#include "sim/scenario/stream.hpp"
#include "tests/sim/helpers.hpp"

namespace mlpfleet::sim {
namespace {

TEST(Formula, FollowsTheUsualPrecedence) {
  const std::vector<std::pair<std::string, double>> at_three = {
      {"1 + 2 * n", 7},
      {"-n^2", -9},
      {"2^n^2", 512},
      {"2^-n * 4", 0.5},
      {"12 / n / 2", 2},
      {"10 - n - 2", 5},
      {"+n * -2", -6},
      {"n > 2 ? 1 : 2", 1},
      {"n < 2 ? 1 : n <= 3 ? 2 : 3", 2},
      {"n == 3 && n != 4", 1},
      {"n >= 4 || n < 0", 0},
      {"min(5, n, 4) + max(n, 1)", 6},
      {"sum(n, 1, 2)", 6},
      {"mod(-n, 2)", 1},
      {"round(n / 2) + floor(-n / 2) + ceil(n / 2)", 2},
      {"sign(-n) * abs(-n)", -3},
      {"n^7", 2187},
      {"n < 0 && sqrt(-n) < 1", 0},
      {"1e-1 *\n\t10", 1},
      {"1 + (n > 2 ? (n > 5 ? 10 : 20) : 30) * 2", 41}};
  for (const auto& [text, value] : at_three) EXPECT_EQ(evaluate_in_n(text, 3), value) << text;
}

TEST(Formula, AgreesWithTheCLibrary) {
  const double x = 0.37;
  const std::vector<std::pair<std::string, double>> cases = {
      {"sin(n)", std::sin(x)},
      {"cos(n)", std::cos(x)},
      {"tan(n)", std::tan(x)},
      {"asin(n)", std::asin(x)},
      {"acos(n)", std::acos(x)},
      {"atan(n)", std::atan(x)},
      {"sinh(n)", std::sinh(x)},
      {"cosh(n)", std::cosh(x)},
      {"tanh(n)", std::tanh(x)},
      {"exp(n)", std::exp(x)},
      {"log(n)", std::log(x)},
      {"ln(n)", std::log(x)},
      {"log2(n)", std::log2(x)},
      {"log10(n)", std::log10(x)},
      {"erf(n)", std::erf(x)},
      {"n^0.5", std::sqrt(x)},
      {"n^-1.3", std::pow(x, -1.3)},
      {"pow(e, pi * n)", std::pow(std::numbers::e, std::numbers::pi * x)}};
  for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(evaluate_in_n(text, x), value) << text;
}

TEST(Formula, GivesTheThesisNetworkSizes) {
  std::vector<std::pair<double, double>> shapes;
  for (double n = 4096; n <= 131072; n *= 2) {
    shapes.emplace_back(evaluate_in_n("round(n^0.35)", n),
                        evaluate_in_n("round(0.05 * log(n) / log(1.04))", n));
  }
  EXPECT_EQ(shapes, (decltype(shapes){{18, 11}, {23, 11}, {30, 12}, {38, 13}, {49, 14}, {62, 15}}));
}

TEST(Formula, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x + 1", "\"x\" is unknown"},
      {"cosine(n)", "\"cosine\" is unknown"},
      {"n**2", "x^2"},
      {"2 n", "operator such as *"},
      {"0,5", "write 0.5"},
      {"n = 2", "=="},
      {"(n", "parenthesis"},
      {"sin(n, 1)", "one argument"},
      {"W(n, 1)", "positive constant"},
      {"", "empty"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(refusal_of([&] { evaluate_in_n(entry.first, 1); }),
                AllOf(HasSubstr('"' + entry.first + '"'), HasSubstr(entry.second)));
  }
  EXPECT_THAT(refusal_of([] { evaluate_in_n(std::string(kMaxFormulaLength + 1, '1'), 1); }),
              HasSubstr("longer than"));
}

TEST(Formula, TakesAnyNestingThatFitsItsLength) {
  EXPECT_EQ(evaluate_in_n(std::string(7'000, '(') + "n" + std::string(7'000, ')'), 2), 2);
}

TEST(Formula, KeepsANaNVisible) {
  for (const char* text : {"min(sqrt(n), 1)", "min(1, sqrt(n))", "max(sqrt(n), 1)", "sign(sqrt(n))",
                           "sqrt(n) < 1", "sqrt(n) ? 1 : 2"}) {
    EXPECT_TRUE(std::isnan(evaluate_in_n(text, -1))) << text;
  }
}

TEST(Formula, ComputesASharedTermOnce) {
  const Formulas one({"cos(2 * pi * x)"}, {"x"});
  EXPECT_EQ(Formulas({"cos(2*pi*x)", "-cos(2 * pi * x)"}, {"x"}).cost(), one.cost() + 1);
}

TEST(Formula, GivesAPointTheSameBitsWhateverIsBesideIt) {
  const Formulas formulas({"sin(x^9) + W(0.5, x)", "x^1.7 / cos(exp(x))"}, {"x"});
  std::vector<double> points, values(2 * 301);
  for (int i = 0; i < 301; ++i) points.push_back(40 * uniform_at(1, i));
  formulas.evaluate(points, values);
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::array<double, 2> alone{};
    formulas.evaluate({&points[i], 1}, alone);
    EXPECT_EQ(alone, (std::array{values[2 * i], values[2 * i + 1]}));
  }
}

TEST(Formula, ScalarAndVectorFunctionsGiveTheSameBits) {
  for (int i = 0; i < 2'000; ++i) {
    const double x = 30 * uniform_at(2, i);
    const double exponent = -1.3;
    std::array<double, 3> out{};
    elementary::exp(&x, &out[0], 1);
    elementary::log(&x, &out[1], 1);
    elementary::pow(&x, &exponent, &out[2], 1);
    ASSERT_EQ(out,
              (std::array{elementary::exp(x), elementary::log(x), elementary::pow(x, exponent)}));
  }
}

TEST(Formula, WeierstrassMatchesItsSeries) {
  for (const double beta : {0.1, 0.5, 1.5}) {
    const Formulas formula({"W(" + std::to_string(beta) + ", x)"}, {"x"});
    for (int i = 0; i < 200; ++i) {
      const double x = 20 * uniform_at(3, i) - 10;
      double series = 0;
      for (int j = 0; j < 40; ++j) {
        series += std::pow(2, -j * beta) *
                  std::cos(std::numbers::pi * std::fmod(std::ldexp(x, j + 1), 2));
      }
      double value = 0;
      formula.evaluate({&x, 1}, {&value, 1});
      ASSERT_NEAR(value, (1 - std::pow(2, -beta)) * series, 1e-12) << beta << ' ' << x;
    }
  }
}

std::string random_formula(std::uint64_t key, int depth) {
  const auto pick = [&](std::uint64_t slot, const std::vector<std::string>& choices) {
    return choices[kernels::random_bits(key, slot) % choices.size()];
  };
  if (depth == 0) return pick(0, {"x", "y", "x", "y", "2", "3", "0.5", "(-2)", "(-1)", "0"});
  std::string text;
  std::uint64_t child = 1;
  for (const char c :
       pick(0, {"#+#",   "#-#",    "#*#",      "#/#",        "#^#",      "#^3",      "#^2",
                "#^-2",  "#^-1",   "mod(#,#)", "mod(#,0.5)", "min(#,#)", "max(#,#)", "#<#",
                "#>=#",  "#==#",   "#&&#",     "#||#",       "#?#:#",    "-#",       "sqrt#",
                "abs#",  "floor#", "ceil#",    "round#",     "sign#",    "exp#",     "log#",
                "log2#", "log10#", "sin#",     "cos#",       "tan#",     "asin#",    "acos#",
                "atan#", "sinh#",  "cosh#",    "tanh#",      "erf#",     "W(0.5,#)"})) {
    text += c == '#' ? "(" + random_formula(kernels::random_bits(key, child++), depth - 1) + ")"
                     : std::string(1, c);
  }
  return text;
}

TEST(Formula, AChainOfComparisonsIsFound) {
  for (const char* text :
       {"0.2 < x < 0.5", "1 >= sin(x) + 1 > y", "2 * (0 <= x <= 1)", "x == y == 1"}) {
    EXPECT_THAT(refusal_of([&] { refuse_chained_comparisons(text); }), HasSubstr("chains"));
  }
  for (const char* text : {"0.2 < x && x <= 0.5", "(x < 1) > (y < 1)", "x < 1 ? y < 1 : y > 2",
                           "max(x < 1, y < 1)", "x < 1) + ("}) {
    EXPECT_NO_THROW(refuse_chained_comparisons(text)) << text;
  }
}

TEST(Formula, RangesHoldEveryValueInTheirBox) {
  int checked = 0;
  for (std::uint64_t trial = 0; trial < 3'000; ++trial) {
    const std::string text = random_formula(trial, 1 + static_cast<int>(trial % 3));
    const Formulas formula({text}, {"x", "y"});
    std::array<Interval, 2> box;
    for (int j = 0; j < 2; ++j) {
      box[j].low = 6 * uniform_at(trial, 10 + j) - 3;
      box[j].high = box[j].low + std::pow(10, 1 - 3 * uniform_at(trial, 20 + j));
    }
    Interval range;
    formula.enclose(box, {&range, 1});
    for (int i = 0; i < 20; ++i) {
      const std::array point = {std::lerp(box[0].low, box[0].high, uniform_at(trial, 100 + i)),
                                std::lerp(box[1].low, box[1].high, uniform_at(trial, 200 + i))};
      double value = 0;
      formula.evaluate(point, {&value, 1});
      if (!std::isfinite(value)) continue;
      ++checked;
      const double rounding = 1e-9 * (1 + std::abs(value));
      ASSERT_TRUE(range.low - rounding <= value && value <= range.high + rounding)
          << text << " = " << value << " at " << point[0] << ", " << point[1] << ", outside "
          << range.low << " to " << range.high;
    }
  }
  EXPECT_GT(checked, 30'000);
}

}  // namespace
}  // namespace mlpfleet::sim

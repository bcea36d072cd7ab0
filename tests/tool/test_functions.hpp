#pragma once

// Standard test functions for optimisers, each shifted so that its minimum is 0.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "tool/search/tpe.hpp"

namespace mlpfleet::tool {

struct TestFunction {
  std::string name;
  std::vector<SearchRange> ranges;
  double (*at)(const std::vector<double>&);
};

inline double branin(const std::vector<double>& x) {
  using std::numbers::pi;
  return std::pow(x[1] - 5.1 / (4 * pi * pi) * x[0] * x[0] + 5 / pi * x[0] - 6, 2) +
         10 * (1 - 1 / (8 * pi)) * std::cos(x[0]) + 10 - 0.397887;
}

inline double sphere(const std::vector<double>& x) {
  double sum = 0;
  for (const double value : x) sum += (value - 1) * (value - 1);
  return sum;
}

inline double rosenbrock(const std::vector<double>& x) {
  double sum = 0;
  for (std::size_t j = 1; j < x.size(); ++j)
    sum += 100 * std::pow(x[j] - x[j - 1] * x[j - 1], 2) + std::pow(1 - x[j - 1], 2);
  return sum;
}

inline double styblinski_tang(const std::vector<double>& x) {
  double sum = 0;
  for (const double value : x)
    sum += (std::pow(value, 4) - 16 * value * value + 5 * value) / 2 + 39.16617;
  return sum;
}

inline const std::vector<TestFunction> kTestFunctions = {
    {"branin", {{-5, 10}, {0, 15}}, branin},
    {"sphere", std::vector<SearchRange>(4, {-5, 5}), sphere},
    {"rosenbrock", std::vector<SearchRange>(4, {-2, 2}), rosenbrock},
    {"styblinski_tang", std::vector<SearchRange>(4, {-5, 5}), styblinski_tang}};

/// The lowest value in `trials` trials, scored `batch` at a time. With `batch` 0, a random search.
inline double lowest_found(const TestFunction& function, std::size_t trials, std::size_t batch,
                           std::uint64_t seed) {
  std::vector<Trial> history;
  double lowest = std::numeric_limits<double>::infinity();
  for (std::size_t trial = 0; trial < trials; ++trial) {
    history.push_back({batch == 0 ? propose_trial(function.ranges, {}, seed * trials + trial)
                                  : propose_trial(function.ranges, history, seed),
                       std::numeric_limits<double>::infinity()});
    lowest = std::min(lowest, function.at(history.back().values));
    if (batch == 0 || history.size() % batch != 0) continue;
    for (std::size_t i = history.size() - batch; i < history.size(); ++i)
      history[i].score = function.at(history[i].values);
  }
  return lowest;
}

}  // namespace mlpfleet::tool

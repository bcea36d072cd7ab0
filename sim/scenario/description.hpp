#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/noise.hpp"

namespace mlpfleet::sim {

inline constexpr int kMaxDimension = 1'000;
inline constexpr int kMaxClasses = 1'000;

/// One function of a composition: `beta`-smooth in `variables` of its arguments.
struct CompositionStage {
  int variables = 1;
  double beta = 1;  ///< May be infinite.

  bool operator==(const CompositionStage&) const = default;
};

/// A scenario as a study file gives it, unchecked. Formulas are in x1..xd, on the unit cube.
struct ScenarioDescription {
  std::string name;
  int dimension = 1;
  std::string density;  ///< Empty for uniform inputs. It need not be normalised.

  // A classification has a formula for each class.
  std::vector<std::string> probabilities;
  std::optional<double> alpha;  ///< The small value bound's index. May be infinite.
  std::optional<double> beta;   ///< The Hölder smoothness. May be infinite.

  // A regression has Y = function(X) + noise(X) * a draw from its law.
  std::string function;
  std::optional<double> noise;
  std::vector<CompositionStage> composition;  ///< Innermost first. If empty, `beta` may stand in.
  std::string noise_formula = {};             ///< In place of `noise`.
  NoiseLaw noise_law = {};

  [[nodiscard]] bool is_regression() const { return !function.empty(); }
  [[nodiscard]] double noise_level() const { return noise.value_or(1); }
  /// The width of a network's output layer.
  [[nodiscard]] int outputs() const {
    return is_regression() ? 1 : static_cast<int>(probabilities.size());
  }

  bool operator==(const ScenarioDescription&) const = default;
};

/// "x1" to "xd".
std::vector<std::string> input_names(int dimension);

/// The theory's theta2, that is -r, where the description declares enough to give one.
std::optional<double> theory_exponent(const ScenarioDescription& description);

/// The same for a regression by a method that sees only the function's overall smoothness.
std::optional<double> unstructured_exponent(const ScenarioDescription& description);

}  // namespace mlpfleet::sim

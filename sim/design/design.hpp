#pragma once

// A study's design: all that its results depend on. The member names are the keys of a study file,
// and the defaults are in presets/default.toml and thesis.toml.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mlpfleet/network.hpp"
#include "sim/scenario/description.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/statistics/rates.hpp"

namespace mlpfleet::sim {

/// As `training.l1` or `training.batch_size`: what `train` would choose for n rows.
inline constexpr std::string_view kAutomatic = "auto";

/// A number, or a formula in n.
struct FormulaInN {
  std::string text;

  /// Nothing unless the text is a plain number.
  [[nodiscard]] std::optional<double> number() const;
  bool operator==(const FormulaInN&) const = default;
};

enum class Estimator : std::uint8_t { network, nearest_neighbours };

struct NetworkSettings {
  FormulaInN depth;
  FormulaInN width;
  std::vector<FormulaInN> widths;  ///< If there are any, they stand in for `depth` and `width`.
  double output_bound = 0;         ///< Regressions only.
  Initialisation initialisation = Initialisation::he;
  bool standardise = false;
};

/// What a regression's network minimises.
enum class RegressionLoss : std::uint8_t { squared_error, huber, quantile };

/// `TrainingSettings`, before n is known.
struct TrainingFormulas {
  std::map<std::string, FormulaInN> numbers;  ///< By the setting's name.
  TrainingSettings fixed;                     ///< The flags, the choices, and any other number.
  int restarts = 0;  ///< Networks per training set. The lowest validation loss is evaluated.
  RegressionLoss loss = RegressionLoss::squared_error;
  FormulaInN huber_delta;
  std::vector<double> quantiles;  ///< Rising.
};

struct ValidationSettings {
  FormulaInN size;
  Targets targets = Targets::sampled;
  bool within_n = false;  ///< Whether they are the last of the n rows.
};

/// In place of `restarts`: train until the training loss is within `factor` of the cell's lowest.
struct RetrainingSettings {
  bool enabled = false;
  double factor = 0;
  int first_replications = 0;  ///< These start with `first_networks` each, the others with one.
  int first_networks = 0;
  int max_networks = 0;
};

/// What a variant may override.
struct Settings {
  Estimator estimator = Estimator::network;
  NetworkSettings network;
  TrainingFormulas training;
  ValidationSettings validation;
  RetrainingSettings retraining;
};

inline constexpr std::string_view kDefaultVariant = "default";

struct Variant {
  std::string name;
  Settings settings;
};

struct EvaluationSettings {
  int test_size = 0;
  double truncation = 0;          ///< The truncated KL's bound B.
  double sparsity_threshold = 0;  ///< A parameter counts if its magnitude is above this.
};

/// Whose weights and losses by epoch a folder keeps.
enum class KeepNetworks : std::uint8_t { first, all };

/// For `search` alone. Each range is [lowest, highest].
struct SearchSettings {
  int trials = 30;
  int batch = 5;  ///< Trials proposed at once.
  std::array<double, 2> learning_rate = {1e-4, 1e-3};
  std::array<double, 2> l1 = {1e-4, 1e-3};
  std::array<double, 2> depth_factor = {0.02, 0.08};
  std::array<double, 2> width_exponent = {0.2, 0.5};
};

struct Design {
  std::vector<ScenarioDescription> scenarios;  ///< Those that the study runs.
  std::vector<int> sizes;                      ///< Ascending.
  int replications = 0;
  std::int64_t seed = 0;
  Settings settings;              ///< Before any variant's overrides.
  std::vector<Variant> variants;  ///< At least one.
  EvaluationSettings evaluation;
  RateOptions rates;
  KeepNetworks keep_networks = KeepNetworks::first;
  SearchSettings search;

  [[nodiscard]] std::size_t planned_runs() const {
    return scenarios.size() * variants.size() * sizes.size() * replications;
  }

  /// Each throws `InvalidInput` for a name that the study lacks.
  [[nodiscard]] const ScenarioDescription& scenario(std::string_view name) const;
  [[nodiscard]] const Variant& variant(std::string_view name) const;
};

/// A variant's network and training for one scenario and n.
struct Recipe {
  Shape shape;
  TrainingSettings training;
  Initialisation initialisation;
  int validation_size;
};

/// Throws `InvalidInput`, naming the key, where a formula's value is out of range.
Recipe make_recipe(const Settings& settings, const ScenarioDescription& scenario, int n);

/// The limits on sizes, and every recipe. The scenarios' formulas are left to `Scenario`.
void check(const Design& design);

/// The design that covers both, with `newer`'s settings where results do not depend on them. If a
/// run would differ between the two, throws `InvalidInput` with a line for each setting at fault.
Design join(const Design& older, const Design& newer);

}  // namespace mlpfleet::sim

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "sim/scenario/scenario.hpp"

namespace mlpfleet::sim {

/// Means over a test set. One that is not finite is +infinity. A regression has no KL.
struct Risks {
  std::optional<double> kl;
  std::optional<double> kl_truncated;
  double mse = 0;  ///< Summed over the classes.
  double max_error = 0;
  bool collapsed = false;
};

/// Inputs with their true values, made once and shared by all of a scenario's networks.
/// Thread-safe.
class TestSet {
 public:
  /// `inputs` is [points][dimension], as from `Scenario::sample_inputs`.
  TestSet(const Scenario& scenario, std::vector<float> inputs);

  [[nodiscard]] std::size_t size() const { return truth_.size() / outputs_; }
  [[nodiscard]] std::span<const float> inputs() const { return inputs_; }

  /// `predictions` is [points][outputs]: log-probabilities, or a regression's responses.
  /// `truncation` is the truncated KL's bound B.
  [[nodiscard]] Risks score(std::span<const float> predictions, double truncation = 2) const;
  /// Predicts the whole set in one call, and scores that.
  [[nodiscard]] Risks score(Predictor& predictor, double truncation = 2) const;
  /// The MSE against a regression's true quantiles, as a mean over the levels.
  [[nodiscard]] Risks score_quantiles(Predictor& predictor, std::span<const float> levels) const;
  /// A regression's MSE for the best constants, at these levels or without any for the function.
  [[nodiscard]] double constant_risk(std::span<const float> levels) const;

 private:
  /// As a regression with an output for each level.
  [[nodiscard]] TestSet for_quantiles(std::span<const float> levels) const;

  Scenario scenario_;
  std::size_t outputs_;
  std::vector<float> inputs_;
  std::vector<double> truth_;
  std::vector<double> log_truth_;  ///< Empty for a regression.
};

}  // namespace mlpfleet::sim

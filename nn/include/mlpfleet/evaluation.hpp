#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlpfleet/export.h"
#include "mlpfleet/shape.hpp"

namespace mlpfleet {

struct Metric {
  std::string name;
  double value = 0;
};

/// Scores a model's predictions a row at a time, in constant memory.
class MLPFLEET_API Evaluation {
 public:
  explicit Evaluation(Shape shape);

  /// `targets` are a probability for each class, or the responses.
  void add(std::span<const double> outputs, std::span<const double> targets, double weight = 1);
  void add(std::span<const double> probabilities, int label, double weight = 1);

  /// `accuracy` and `log_loss`; or `r2` and `rmse`; or for quantiles, `pinball_loss`. With several
  /// responses, each is the mean of theirs.
  [[nodiscard]] std::vector<Metric> metrics() const;
  /// The accuracy, or R². There is none for quantiles.
  [[nodiscard]] std::optional<double> score() const;
  /// The mean of the shape's own loss.
  [[nodiscard]] double loss() const { return loss_ / weight_; }

 private:
  struct Response {
    double mean = 0;
    double squared_deviations = 0;
    double squared_errors = 0;
  };

  [[nodiscard]] double loss_of(double error, int level) const;

  Shape shape_;
  double weight_ = 0;
  double loss_ = 0;
  double hits_ = 0;
  std::vector<Response> responses_;
};

}  // namespace mlpfleet

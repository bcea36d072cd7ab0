#pragma once

#include <utility>
#include <vector>

#include "mlpfleet/model.hpp"
#include "sim/scenario/scenario.hpp"

namespace mlpfleet::sim {

/// The scaling that `train` would give a training set. A network that learns on scaled data is then
/// changed to take and give the data's own units, so that nothing else needs to know.
class Standardising {
 public:
  /// Changes nothing.
  explicit Standardising(Shape shape) : shape_(std::move(shape)) {}
  /// An output bound is symmetric about 0, so under one the responses are scaled but not centred.
  Standardising(Shape shape, const Dataset& training);

  /// For the scaled data.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Moves initial parameters to where the network predicts about the mean response.
  [[nodiscard]] std::vector<float> start(std::vector<float> parameters) const;
  void apply(Dataset& data) const;
  void undo(std::vector<float>& parameters) const;

 private:
  Shape shape_;
  Scaling inputs_;
  Scaling outputs_;
  float first_output_ = 0;
};

}  // namespace mlpfleet::sim

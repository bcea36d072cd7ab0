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
  /// Responses keep their units if the shape has an output bound, which holds in those.
  Standardising(Shape shape, const Dataset& training);

  /// For the scaled data.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  void apply(Dataset& data) const;
  void undo(std::vector<float>& parameters) const;

 private:
  Shape shape_;
  Scaling inputs_;
  Scaling outputs_;
};

}  // namespace mlpfleet::sim

#pragma once

#include <cstddef>

#include "kernels/cpu/workspace.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels {

/// Updates `count` parameters, a whole number of vectors. `gradient(offset)` loads a vector.
template <Lanes V, class Gradient>
MLPFLEET_INLINE void update_row(ParameterRows at, std::ptrdiff_t count, const Gradient& gradient,
                                const Update& rule) {
  for (std::ptrdiff_t offset = 0; offset < count; offset += V::kWidth) {
    Moments<V> moments{V::load(at.first_moment + offset), V::load(at.second_moment + offset)};
    updated(V::load(at.weights + offset), gradient(offset), moments, rule)
        .store(at.weights + offset);
    moments.first.store(at.first_moment + offset);
    moments.second.store(at.second_moment + offset);
  }
}

/// Plain Adam on a sequence of rows. The root and the division come at the end of a long chain, and
/// a core's scheduler fills with waiting operations before the divider is busy. So one row's
/// moments are updated alongside the weights of the row before, whose operands are long ready.
template <Lanes V>
class AdamPipeline {
 public:
  MLPFLEET_INLINE AdamPipeline(const StepCoefficients& step, std::ptrdiff_t row_length)
      : step_(step), count_(row_length) {}

  template <class Gradient>
  MLPFLEET_INLINE void add(ParameterRows row, const Gradient& gradient) {
    for (std::ptrdiff_t offset = 0; offset < count_; offset += V::kWidth) {
      if (pending_.weights != nullptr) move(offset);
      Moments<V> moments{V::load(row.first_moment + offset), V::load(row.second_moment + offset)};
      adam_observe(V::load(row.weights + offset), gradient(offset), moments, step_);
      moments.first.store(row.first_moment + offset);
      moments.second.store(row.second_moment + offset);
    }
    pending_ = row;
  }

  MLPFLEET_INLINE void finish() {
    if (pending_.weights == nullptr) return;
    for (std::ptrdiff_t offset = 0; offset < count_; offset += V::kWidth) move(offset);
  }

 private:
  MLPFLEET_INLINE void move(std::ptrdiff_t offset) const {
    const ParameterRows at = pending_ + offset;
    adam_move(V::load(at.weights), V::load(at.first_moment),
              adam_gain(V::load(at.second_moment), step_), step_)
        .store(at.weights);
  }

  StepCoefficients step_;
  std::ptrdiff_t count_;
  ParameterRows pending_{};
};

/// Updates `count` parameters, any number, and touches no others.
template <Lanes V>
void update_array(ParameterRows at, const float* gradients, std::size_t count,
                  const Update& update) {
  const Update rule = update;
  const std::size_t whole = count / V::kWidth * V::kWidth;
  update_row<V>(
      at, static_cast<std::ptrdiff_t>(whole),
      [&](std::ptrdiff_t offset) { return V::load(gradients + offset); }, rule);
  const int rest = static_cast<int>(count - whole);
  if (rest == 0) return;
  at = at + static_cast<std::ptrdiff_t>(whole);
  Moments<V> moments{V::load_first(at.first_moment, rest), V::load_first(at.second_moment, rest)};
  updated(V::load_first(at.weights, rest), V::load_first(gradients + whole, rest), moments, rule)
      .store_first(at.weights, rest);
  moments.first.store_first(at.first_moment, rest);
  moments.second.store_first(at.second_moment, rest);
}

}  // namespace mlpfleet::kernels

#pragma once

// The losses of one vector of samples. `Rows` gives them a sample's outputs, one at a time:
//
//   V output(int k)               the last layer's k-th value
//   V target(int k)
//   void set_result(int k, V)     where gradients or predictions go; may overwrite output k
//   V result(int k)

#include "kernels/elementary.hpp"
#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

/// What follows the last layer.
struct Head {
  int outputs;
  Loss loss;
  float output_bound;
};

/// The target that a label gives class `k`. Labels are small enough to be exact as floats.
template <Lanes V>
MLPFLEET_INLINE V one_hot(V label, int k) {
  return if_positive(V(0.5F) - abs(label - V(static_cast<float>(k))), V(1.0F));
}

template <Lanes V>
MLPFLEET_INLINE V clamp_magnitude(V value, float bound) {
  return max(V(-bound), min(V(bound), value));
}

template <Lanes V, class Rows>
MLPFLEET_INLINE V largest_output(const Rows& rows, int classes) {
  V largest = rows.output(0);
  for (int k = 1; k < classes; ++k) largest = max(largest, rows.output(k));
  return largest;
}

/// Returns -sum(target * log softmax), and leaves `scale` times its gradient as the result.
template <Lanes V, class Rows>
MLPFLEET_INLINE V softmax_cross_entropy(const Rows& rows, int classes, V scale) {
  const V largest = largest_output<V>(rows, classes);
  V normaliser = 0.0F;
  V target_sum = 0.0F;
  V target_logit = 0.0F;
  for (int k = 0; k < classes; ++k) {
    const V logit = rows.output(k) - largest;
    const V target = rows.target(k);
    const V weight = exp_of_nonpositive(logit);
    normaliser = normaliser + weight;
    target_sum = target_sum + target;
    target_logit = fma(target, logit, target_logit);
    rows.set_result(k, weight);
  }
  const V share = target_sum / normaliser;
  for (int k = 0; k < classes; ++k) {
    rows.set_result(k, (rows.result(k) * share - rows.target(k)) * scale);
  }
  return target_sum * log_of_positive(normaliser) - target_logit;
}

/// Returns the mean squared error over the outputs, and leaves `scale` times its gradient.
template <Lanes V, class Rows>
MLPFLEET_INLINE V squared_error(const Rows& rows, int outputs, float bound, V scale) {
  const float per_output = 1.0F / static_cast<float>(outputs);
  V sum = 0.0F;
  for (int k = 0; k < outputs; ++k) {
    const V output = rows.output(k);
    const V error = clamp_magnitude(output, bound) - rows.target(k);
    sum = fma(error, error, sum);
    rows.set_result(k, if_positive(V(bound) - abs(output), error * V(2 * per_output) * scale));
  }
  return sum * V(per_output);
}

/// `scale` is 1 / batch size, or 0 in a lane that only pads the batch.
template <Lanes V, class Rows>
MLPFLEET_INLINE V loss_and_gradient(const Head& head, const Rows& rows, V scale) {
  switch (head.loss) {
    case Loss::cross_entropy:
      return softmax_cross_entropy(rows, head.outputs, scale);
    case Loss::squared:
      return squared_error(rows, head.outputs, head.output_bound, scale);
  }
  __builtin_unreachable();  // Backends check the shape.
}

template <Lanes V, class Rows>
MLPFLEET_INLINE void bounded_responses(const Rows& rows, int outputs, float bound) {
  for (int k = 0; k < outputs; ++k) rows.set_result(k, clamp_magnitude(rows.output(k), bound));
}

template <Lanes V, class Rows>
MLPFLEET_INLINE void softmax(const Rows& rows, int classes, bool logarithms) {
  const V largest = largest_output<V>(rows, classes);
  V normaliser = 0.0F;
  for (int k = 0; k < classes; ++k) {
    const V logit = rows.output(k) - largest;
    const V weight = exp_of_nonpositive(logit);
    normaliser = normaliser + weight;
    rows.set_result(k, logarithms ? logit : weight);
  }
  if (logarithms) {
    const V shift = log_of_positive(normaliser);
    for (int k = 0; k < classes; ++k) rows.set_result(k, rows.result(k) - shift);
  } else {
    for (int k = 0; k < classes; ++k) rows.set_result(k, rows.result(k) / normaliser);
  }
}

/// Leaves probabilities, their logarithms or the bounded responses as the result. Needs no targets.
template <Lanes V, class Rows>
MLPFLEET_INLINE void predictions(const Head& head, const Rows& rows, bool logarithms) {
  switch (head.loss) {
    case Loss::cross_entropy:
      return softmax<V>(rows, head.outputs, logarithms);
    case Loss::squared:
      return bounded_responses<V>(rows, head.outputs, head.output_bound);
  }
}

}  // namespace mlpfleet::kernels

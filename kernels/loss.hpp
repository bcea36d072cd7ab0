#pragma once

// The losses of one vector of samples. `Rows` gives them a sample's outputs, one at a time:
//
//   V output(int k)               the last layer's k-th value
//   V target(int k)               of the k-th class or response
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
  Loss loss = Loss::squared;
  float output_bound = kUnbounded;
  float huber_delta = 0;
  int levels = 1;                    ///< The outputs for each response, which lie side by side.
  const float* quantiles = nullptr;  ///< [levels], for the quantile loss

  [[nodiscard]] MLPFLEET_INLINE int targets() const { return outputs / levels; }
};

/// From a `Shape`, and its list of quantiles in memory that the kernels can read.
inline Head head_of(const auto& shape, const float* quantiles) {
  return {shape.outputs(),   shape.loss,     shape.output_bound,
          shape.huber_delta, shape.levels(), quantiles};
}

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

// A regression's losses. Each adds the loss of an error, output - target, to `sum`, and returns its
// slope there.

struct SquaredLoss {
  template <Lanes V>
  MLPFLEET_INLINE V operator()(V error, int /*level*/, V& sum) const {
    sum = fma(error, error, sum);
    return error + error;
  }
};

struct HuberLoss {
  float delta;

  template <Lanes V>
  MLPFLEET_INLINE V operator()(V error, int /*level*/, V& sum) const {
    const V slope = clamp_magnitude(error, delta);
    sum = fma(slope, fnma(V(0.5F), slope, error), sum);
    return slope;
  }
};

/// Its slope at 0 is 0, so an exact fit stays.
struct PinballLoss {
  const float* quantiles;

  template <Lanes V>
  MLPFLEET_INLINE V operator()(V error, int level, V& sum) const {
    const float quantile = quantiles[level];
    const V slope = if_positive(error, V(1 - quantile), if_positive(abs(error), V(-quantile)));
    sum = fma(slope, error, sum);
    return slope;
  }
};

/// Returns the mean loss over the outputs, and leaves `scale` times its gradient.
template <Lanes V, class Rows, class ErrorLoss>
MLPFLEET_INLINE V regression_loss(const Head& head, const Rows& rows, V scale, ErrorLoss loss) {
  const V per_output = 1.0F / static_cast<float>(head.outputs);
  const float bound = head.output_bound;
  V sum = 0.0F;
  for (int response = 0, k = 0; k < head.outputs; ++response) {
    const V target = rows.target(response);
    for (int level = 0; level < head.levels; ++level, ++k) {
      const V output = rows.output(k);
      const V slope = loss(clamp_magnitude(output, bound) - target, level, sum);
      rows.set_result(k, if_positive(V(bound) - abs(output), slope * per_output * scale));
    }
  }
  return sum * per_output;
}

/// `scale` is a sample's weight over the batch size, or 0 in a lane that only pads the batch.
template <Lanes V, class Rows>
MLPFLEET_INLINE V loss_and_gradient(const Head& head, const Rows& rows, V scale) {
  switch (head.loss) {
    case Loss::cross_entropy:
      return softmax_cross_entropy(rows, head.outputs, scale);
    case Loss::squared:
      return regression_loss(head, rows, scale, SquaredLoss{});
    case Loss::huber:
      return regression_loss(head, rows, scale, HuberLoss{head.huber_delta});
    case Loss::quantile:
      return regression_loss(head, rows, scale, PinballLoss{head.quantiles});
  }
  __builtin_unreachable();  // Backends check the shape.
}

/// Estimated quantiles may cross. Sorting them can only bring them closer to the true ones.
template <Lanes V, class Rows>
MLPFLEET_INLINE void sort_levels(const Rows& rows, int first, int levels) {
  for (int next = first + 1; next < first + levels; ++next) {
    V moving = rows.result(next);
    for (int k = next; k > first; --k) {
      const V below = rows.result(k - 1);
      rows.set_result(k, max(moving, below));
      moving = min(below, moving);  // In this order a NaN is kept too.
    }
    rows.set_result(first, moving);
  }
}

template <Lanes V, class Rows>
MLPFLEET_INLINE void bounded_responses(const Head& head, const Rows& rows) {
  for (int k = 0; k < head.outputs; ++k) {
    rows.set_result(k, clamp_magnitude(rows.output(k), head.output_bound));
  }
  for (int k = 0; k < head.outputs; k += head.levels) sort_levels<V>(rows, k, head.levels);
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
    case Loss::huber:
    case Loss::quantile:
      return bounded_responses<V>(head, rows);
  }
}

}  // namespace mlpfleet::kernels

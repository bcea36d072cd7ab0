#pragma once

// Plain descriptions of a training, shared by host and device code.

#include <cstddef>
#include <cstdint>

#include "mlpfleet/settings.hpp"

namespace mlpfleet {

/// What a network predicts.
enum class TaskKind : std::uint8_t {
  classification,  ///< A probability for each class, by softmax.
  regression,      ///< The last layer's own values.
};
inline constexpr const char* kTaskNames[] = {"classification", "regression"};

/// What training minimises. Every `switch` on it lists all values, so that the compiler finds each
/// place that a new loss needs.
enum class Loss : std::uint8_t {
  cross_entropy,  ///< For classification: -sum(target * log p).
  squared,        ///< For regression: the squared error, averaged over the outputs.
  huber,          ///< Likewise e^2 / 2 for an error e up to `huber_delta`, and linear beyond.
  quantile,       ///< Likewise the pinball loss of each response at each of `quantiles`.
};
inline constexpr const char* kLossNames[] = {"cross_entropy", "squared_error", "huber", "quantile"};

/// Samples in rows, borrowed from the caller. Exactly one of `labels` and `targets` is set.
struct DataView {
  std::size_t size = 0;
  const float* inputs = nullptr;         ///< [size][inputs]
  const std::int32_t* labels = nullptr;  ///< [size], classes counted from 0
  const float* targets = nullptr;  ///< [size][`Shape::targets()`]: probabilities, or responses
  /// [size], or null for equal weights. Losses become weighted means, so only their ratios matter.
  const float* weights = nullptr;
  /// For a batch from a larger data set: that set's mean weight. 0 takes the mean of these weights.
  float mean_weight = 0;
};

enum class StopReason : std::uint8_t {
  running,
  no_gain,     ///< `patience` epochs passed without a gain.
  max_epochs,  ///< The cap on epochs was reached.
  diverged,    ///< A loss or a parameter was not finite; for `fit` and `train`, see failure.hpp.
};

struct EpochLoss {
  float training = 0;    ///< The mean loss of the epoch's samples as each was trained on.
  float validation = 0;  ///< After the epoch. Without validation data, a copy of `training`.
  float penalty = 0;     ///< After the epoch. Neither loss includes it.
};

}  // namespace mlpfleet

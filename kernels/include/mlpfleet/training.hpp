#pragma once

// Plain descriptions of a training, shared by host and device code.

#include <cstddef>
#include <cstdint>
#include <limits>

namespace mlpfleet {

inline constexpr float kUnbounded = std::numeric_limits<float>::infinity();

enum class Loss : std::uint8_t {
  cross_entropy,  ///< Softmax outputs; -sum(target * log p).
  squared,        ///< Linear outputs; the squared error, averaged over the outputs.
};

enum class Optimizer : std::uint8_t { adam, sgd };

enum class Schedule : std::uint8_t {
  constant,
  cosine,  ///< Falls step by step from the learning rate to 0 at `max_epochs`.
};

/// Which weights a training ends with.
enum class Keep : std::uint8_t {
  lowest_loss,  ///< Those with the lowest monitored loss.
  last_gain,    ///< Those at the last gain above `min_gain`.
  last_epoch,
};

/// The defaults are the thesis's.
struct TrainingSettings {
  float learning_rate = 0.0005F;
  float l1 = 0.0002F;  ///< The objective adds l1 * sum|w| over all weight matrices.
  bool l1_on_biases = false;
  float parameter_bound = kUnbounded;  ///< Every step ends by clamping to [-bound, bound].

  Optimizer optimizer = Optimizer::adam;
  Schedule schedule = Schedule::constant;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-7F;  ///< Joins the uncorrected root of the second moment, as in Keras.

  int batch_size = 128;
  bool reshuffle = true;  ///< A new batch order each epoch; otherwise the data's own order.

  int max_epochs = 500;
  int patience = 50;  ///< Stop after this many epochs without a gain; 0 runs all `max_epochs`.
  float min_gain = 0.005F;
  bool monitor_penalty = false;  ///< Whether the monitored loss includes the L1 penalty.
  Keep keep = Keep::lowest_loss;
};

/// Samples in rows, borrowed from the caller. Exactly one of `labels` and `targets` is set.
struct DataView {
  std::size_t size = 0;
  const float* inputs = nullptr;         ///< [size][inputs]
  const std::int32_t* labels = nullptr;  ///< [size], classes counted from 0
  const float* targets = nullptr;        ///< [size][outputs]: probabilities, or responses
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
  float penalty = 0;     ///< The L1 term after the epoch. Neither loss includes it.
};

}  // namespace mlpfleet

#pragma once

// Training on ordinary tabular data: standardising, a validation split and early stopping.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "mlpfleet/export.h"
#include "mlpfleet/model.hpp"
#include "mlpfleet/values.hpp"

namespace mlpfleet {

/// Whether a row of targets is at least 0 and sums to 1 within 0.02, as rounded probabilities do.
/// Training rescales such a row.
MLPFLEET_API bool are_probabilities(Values row);

/// Fewer different rows than this judge too roughly to be worth holding out.
inline constexpr std::size_t kMinValidationRows = 10;

/// Borrowed data in its own units. Give either `labels` or `targets`.
struct Samples {
  int columns = 0;
  Values inputs = {};                         ///< [rows][columns]
  int outputs = 0;                            ///< The number of classes, or of responses.
  std::span<const std::int32_t> labels = {};  ///< [rows], classes counted from 0
  Values targets = {};                        ///< [rows][outputs]: probabilities, or responses
  Loss loss = Loss::cross_entropy;
};

inline constexpr std::array kDefaultHidden = {100};

/// As `batch_size`: the power of two at or below a sixteenth of the rows, from 16 to 256.
inline constexpr int kAutoBatchSize = 0;
/// As `l1`: 1 over the number of rows, and at most 0.01.
inline constexpr float kAutoL1 = -1;

struct TrainOptions {
  /// The widths of the hidden layers.
  std::vector<int> hidden = std::vector<int>(kDefaultHidden.begin(), kDefaultHidden.end());
  TrainingSettings training = {.learning_rate = 0.002F,
                               .l1 = kAutoL1,
                               .batch_size = kAutoBatchSize,
                               .max_epochs = 500,
                               .patience = 20,
                               .min_gain = 0.0001F};
  bool standardise = true;           ///< The inputs, and a regression's responses.
  double validation_fraction = 0.1;  ///< Of each class. With 0, the training loss is monitored.
  std::uint64_t seed = 0;            ///< Of the split, the initial weights and the batch order.
};

struct TrainTask {
  Samples samples;
  TrainOptions options = {};
};

/// Throws `InvalidInput` unless `train` can take the task.
MLPFLEET_API void check(const TrainTask& task);

struct TrainResult {
  Model model;    ///< Without names, which are the caller's to add.
  FitResult fit;  ///< Its parameters have moved to `model`. Losses are in standardised units.
  std::size_t validation_rows = 0;
};

/// Called now and then, from several threads at once.
using TrainProgress = std::function<void(std::size_t task, int epochs_done)>;

/// Checks every task, then trains them as one fleet. Each result depends on its task alone. Look at
/// `fit.collapsed` and at `fit.stop_reason`, which may be `diverged` (see failure.hpp), or after a
/// stop request `running`.
MLPFLEET_API std::vector<TrainResult> train(const Backend& backend,
                                            std::span<const TrainTask> tasks,
                                            std::stop_token stop = {},
                                            const TrainProgress& progress = {});

/// One model. If the network diverges, it throws `std::runtime_error`.
MLPFLEET_API TrainResult train(const Backend& backend, const Samples& samples,
                               const TrainOptions& options = {}, std::stop_token stop = {},
                               const TrainProgress& progress = {});

}  // namespace mlpfleet

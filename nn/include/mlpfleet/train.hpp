#pragma once

// Training on ordinary tables: encoding, standardising, a validation split and early stopping.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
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
  /// [rows], or none. Only their ratios matter, and a row of weight 0 is left out.
  Values weights = {};
  /// [columns], or none for finite numbers that are all used. With these, a row is also left out if
  /// its label is `kMissingLabel`, or one of its targets is NaN.
  Columns described = {};
};

inline constexpr std::int32_t kMissingLabel = -1;

inline constexpr std::array kDefaultHidden = {100};
inline constexpr std::array kEnsembleHidden = {32, 96};
inline constexpr int kDefaultMaxCategories = 255;

/// As `batch_size`: the power of two at or below a sixteenth of the rows, from 16 to 256.
inline constexpr int kAutoBatchSize = 0;
/// As `l1`: 1 over the number of rows, and at most 0.01; for a classifier, at most 0.001.
inline constexpr float kAutoL1 = -1;
/// As an ensemble's `max_epochs`: fewer for more rows.
inline constexpr int kAutoEpochs = 0;
/// As `huber_delta`: each response's interquartile range over 1.349, which for normal data is its
/// standard deviation.
inline constexpr float kAutoHuberDelta = 0;

inline constexpr TrainingSettings kEnsembleSettings = {.learning_rate = 0.015F,
                                                       .l1 = kAutoL1,
                                                       .schedule = Schedule::cosine,
                                                       .beta2 = 0.98F,
                                                       .batch_size = kAutoBatchSize,
                                                       .max_epochs = kAutoEpochs,
                                                       .patience = 0};

struct TrainOptions {
  /// The widths of the hidden layers.
  std::vector<int> hidden = std::vector<int>(kDefaultHidden.begin(), kDefaultHidden.end());
  TrainingSettings training = {.learning_rate = 0.002F,
                               .l1 = kAutoL1,
                               .batch_size = kAutoBatchSize,
                               .max_epochs = 500,
                               .patience = 30,
                               .min_gain = 0.0001F};
  bool standardise = true;           ///< The inputs, and a regression's responses.
  double validation_fraction = 0.1;  ///< Of each class. With 0, the training loss is monitored.
  std::uint64_t seed = 0;            ///< Of the split, the initial weights and the batch order.
  Initialisation initialisation = Initialisation::quiet;

  float huber_delta = kAutoHuberDelta;  ///< For `Loss::huber`, in the responses' own units.
  /// For `Loss::quantile`, in any order; none gives the median. The model has an output for each
  /// response and level, with a response's levels side by side in increasing order.
  std::vector<float> quantiles = {};

  /// With labels: a factor on the rows' weights for each class, or none.
  std::vector<double> class_weights = {};
  bool balance_classes = false;  ///< In place of those, gives every class the same total weight.

  /// If it has rows, these choose the epoch, and none is held out. Its `loss` is not read.
  Samples validation = {};
  /// Borrowed. Training goes on from this model's weights, and keeps its scaling.
  const Model* start = nullptr;
  /// Called for each epoch in order, counted from 1, on one of the backend's threads. A training
  /// that starts again with a wider scale for its responses counts from 1 again.
  std::function<void(int epoch, const EpochLoss&)> on_epoch = {};

  int max_categories = kDefaultMaxCategories;  ///< Of each column. The rarer ones share an input.
  /// Called on the caller's thread before the training, with what `TrainResult::columns` will hold.
  std::function<void(std::span<const ColumnNote>)> on_columns = {};
  /// Averages networks that each hold another fifth of the rows out, and differ in their penalty.
  /// Start from `ensemble_options()`. It reads neither `validation_fraction` nor `on_epoch`.
  bool ensemble = false;
};

MLPFLEET_API TrainOptions ensemble_options();

struct TrainTask {
  Samples samples;
  TrainOptions options = {};
};

/// Throws `InvalidInput` unless `train` can take the task.
MLPFLEET_API void check(const TrainTask& task);

/// The options' settings with nothing left automatic, for a task on so many rows.
MLPFLEET_API TrainingSettings resolved_settings(const TrainOptions& options, TaskKind task,
                                                std::size_t rows);

struct TrainResult {
  Model model;  ///< It has the names of `start`, or of the described columns. The caller adds the
                ///< rest.
  /// Its parameters have moved to `model`. Losses are in standardised units. An ensemble's
  /// validation loss is on all rows, each by the members that held it out; the rest is its first
  /// member's.
  FitResult fit;
  std::size_t validation_rows = 0;
  std::size_t training_rows = 0;
  double constant_validation_loss = 0;  ///< The best constant prediction's, on the validation rows.
  /// On the validation rows, by their weights: the accuracy, or R². There is none for quantiles.
  std::optional<double> validation_score = {};
  std::vector<ColumnNote> columns = {};  ///< Empty with a model to start from.
};

/// Called now and then, from several threads at once. An ensemble gives its members' mean.
using TrainProgress = std::function<void(std::size_t task, int epochs_done)>;

/// Checks every task, then trains them as one fleet, and each ensemble as another. Each result
/// depends on its task alone. Look at `fit.collapsed` and at `fit.stop_reason`, which may be
/// `diverged` (see failure.hpp), or after a stop request `running`.
MLPFLEET_API std::vector<TrainResult> train(const Backend& backend,
                                            std::span<const TrainTask> tasks,
                                            std::stop_token stop = {},
                                            const TrainProgress& progress = {});

/// One model. If the network diverges, it throws `std::runtime_error`.
MLPFLEET_API TrainResult train(const Backend& backend, const Samples& samples,
                               const TrainOptions& options = {}, std::stop_token stop = {},
                               const TrainProgress& progress = {});

/// The model as `train` would begin it: scaled for these samples, with its initial weights.
MLPFLEET_API Model untrained_model(const TrainTask& task);

/// What carries over from one piece of a stream of data to the next, besides the model.
struct StreamState {
  TrainerState optimiser;  ///< Empty at first. Its parameters are not read.
  std::size_t rows = 0;    ///< Those seen so far, which `kAutoL1` counts too.
  double mean_weight = 0;  ///< Theirs, against which each new row is weighed.
};

/// One epoch on a piece of the data, from `options.start`, with no validation. If it diverges or is
/// stopped, `state` stays as it was, and the result holds no usable model.
MLPFLEET_API TrainResult train_on_piece(const Backend& backend, const TrainTask& task,
                                        StreamState& state, const std::stop_token& stop = {});

}  // namespace mlpfleet

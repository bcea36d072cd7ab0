#pragma once

// From a task on plain numbers, in their own units, to a job that a backend can train.

#include <cstddef>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// Its `huber_delta` is not yet the network's.
Shape shape_of(const TrainTask& task);

/// The settings with nothing left automatic, for so many rows after `rows_before` others.
TrainingSettings settings_for(const TrainTask& task, std::size_t rows, std::size_t rows_before = 0);

/// Sets the model's scaling. The job owns its data. `least_scales` may widen a robust scaling of
/// the responses.
Job prepare_job(const TrainTask& task, Model& model, std::span<const double> least_scales);

/// Like `prepare_job`, but all rows are for training, and lie fold after fold.
Job prepare_folds(const TrainTask& task, Model& model, std::span<const double> least_scales,
                  std::vector<std::size_t>& fold_starts);

/// An output whose parameters are 0 predicts a constant response exactly, and stays so.
void silence_constant_responses(Values responses, Network& network);

/// Gives the model the scaling and the network that the job starts with.
void start_model(const TrainTask& task, Model& model);

/// Like `prepare_job`, for a piece of a stream: all its rows are for training, and lie in the order
/// of use. Counts them, and their weight, in `stream`.
Job prepare_piece(const TrainTask& task, StreamState& stream, Model& model);

}  // namespace mlpfleet::nn

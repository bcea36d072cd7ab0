#pragma once

#include <cstdint>
#include <vector>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

/// A result that so far holds only the columns' names, encodings and notes: those of the model that
/// the task starts from, or else new ones. It checks the task's inputs.
TrainResult choose_encodings(const TrainTask& task);

/// The same task on plain numbers. A row without a target gets a weight of 0. Only what changes is
/// copied.
class EncodedTask : public TrainTask {
 public:
  EncodedTask(const TrainTask& given, const Model& encoding);
  EncodedTask(const EncodedTask&) = delete;
  EncodedTask& operator=(const EncodedTask&) = delete;

 private:
  struct Copies {
    std::vector<double> inputs;
    std::vector<std::int32_t> labels;
    std::vector<double> targets;
    std::vector<double> weights;

    void encode(Samples& data, const Model& encoding);
    void fill_missing_targets(Samples& data);
  };

  Copies training_;
  Copies validation_;
};

/// Throws `InvalidInput` unless a task on plain numbers can be trained.
void check_encoded(const TrainTask& task);

}  // namespace mlpfleet::nn

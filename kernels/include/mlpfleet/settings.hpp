#pragma once

// The settings of a training. Study files, the command line, the checks, C and Python all go by the
// table at the end of this file.

#include <cfloat>
#include <cstdint>
#include <limits>
#include <span>

namespace mlpfleet {

inline constexpr float kUnbounded = std::numeric_limits<float>::infinity();
inline constexpr int kMaxBatchSize = 1 << 20;
inline constexpr int kMaxEpochs = 1'000'000;

enum class Optimizer : std::uint8_t { adam, sgd };
inline constexpr const char* kOptimizerNames[] = {"adam", "sgd"};

enum class Schedule : std::uint8_t {
  constant,
  cosine,  ///< Falls step by step from the learning rate to 0 at `max_epochs`.
};
inline constexpr const char* kScheduleNames[] = {"constant", "cosine"};

/// Which weights a training ends with.
enum class Keep : std::uint8_t {
  lowest_loss,  ///< Those with the lowest monitored loss.
  last_gain,    ///< Those at the last gain above `min_gain`.
  last_epoch,
};
inline constexpr const char* kKeepNames[] = {"lowest_loss", "last_gain", "last_epoch"};

/// `for_each_setting` describes each. The defaults are the thesis's, and are also what a stored
/// study means by a setting that it lacks.
struct TrainingSettings {
  float learning_rate = 0.0005F;
  float l1 = 0.0002F;
  bool l1_on_biases = false;
  float parameter_bound = kUnbounded;
  Optimizer optimizer = Optimizer::adam;
  Schedule schedule = Schedule::constant;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-7F;
  int batch_size = 128;
  bool reshuffle = true;
  int max_epochs = 500;
  int patience = 50;
  float min_gain = 0.005F;
  bool monitor_penalty = false;
  Keep keep = Keep::lowest_loss;
  float l2 = 0;
};

/// The values that a setting takes.
struct ValueRange {
  double lowest = 0;
  double highest = 0;
  const char* words = nullptr;  ///< For people. Without them, the range holds whole numbers only.
  std::span<const char* const> choices = {};  ///< An enumeration's names, by value.

  [[nodiscard]] constexpr bool holds(double value) const {
    return value >= lowest && value <= highest &&
           (words != nullptr || value == static_cast<int>(value));
  }

  static constexpr ValueRange whole(int lowest, int highest) {
    return {1.0 * lowest, 1.0 * highest};
  }
  static constexpr ValueRange one_of(std::span<const char* const> names) {
    return {0, static_cast<double>(names.size() - 1), nullptr, names};
  }
};

namespace allowed {
inline constexpr ValueRange kFlag = ValueRange::whole(0, 1);
inline constexpr ValueRange kPositive = {FLT_TRUE_MIN, FLT_MAX, "a positive number"};
inline constexpr ValueRange kPositiveOrInf = {FLT_TRUE_MIN, kUnbounded, "a positive number or inf"};
/// The kernels flush smaller numbers to 0.
inline constexpr ValueRange kDivisor = {FLT_MIN, FLT_MAX, "a positive number, 1.2e-38 or more"};
inline constexpr ValueRange kNotNegative = {0, FLT_MAX, "a number, 0 or more"};
inline constexpr ValueRange kDecay = {0, 1 - 0x1p-24, "a number from 0 to 0.99999994"};
}  // namespace allowed

struct SettingInfo {
  const char* name;
  ValueRange range;
  const char* help;
};

/// Calls `visit(member, SettingInfo)` for each member in order. The member gives the setting's
/// type, and in a `TrainingSettings{}` its default.
template <class ConstOrMutableSettings, class Visit>
constexpr void for_each_setting(ConstOrMutableSettings& settings, Visit&& visit) {
  using namespace allowed;
  auto& s = settings;
  const auto row = [&](auto& member, const char* name, ValueRange range, const char* help) {
    visit(member, SettingInfo{name, range, help});
  };
  // clang-format off
  row(s.learning_rate, "learning_rate", kPositive,
      "The step size");
  row(s.l1, "l1", kNotNegative,
      "The objective adds this times the sum of |w|");
  row(s.l1_on_biases, "l1_on_biases", kFlag,
      "Let l1 cover the biases too");
  row(s.parameter_bound, "parameter_bound", kPositiveOrInf,
      "Each step ends by clamping every parameter to this magnitude");
  row(s.optimizer, "optimizer", ValueRange::one_of(kOptimizerNames),
      "Adam, or gradient descent without momentum");
  row(s.schedule, "schedule", ValueRange::one_of(kScheduleNames),
      "Whether the step size stays, or falls to 0 at the last epoch");
  row(s.beta1, "beta1", kDecay,
      "The decay of Adam's first moment");
  row(s.beta2, "beta2", kDecay,
      "The decay of Adam's second moment");
  row(s.epsilon, "epsilon", kDivisor,
      "Adam adds this to the uncorrected root of the second moment, as in Keras");
  row(s.batch_size, "batch_size", ValueRange::whole(1, kMaxBatchSize),
      "The samples in a step");
  row(s.reshuffle, "reshuffle", kFlag,
      "A new batch order for each epoch, in place of the data's own");
  row(s.max_epochs, "max_epochs", ValueRange::whole(1, kMaxEpochs),
      "The most epochs to run");
  row(s.patience, "patience", ValueRange::whole(0, kMaxEpochs),
      "Stop after this many epochs without a gain; 0 runs them all");
  row(s.min_gain, "min_gain", kNotNegative,
      "The fall in the monitored loss that counts as a gain");
  row(s.monitor_penalty, "monitor_penalty", kFlag,
      "Count the penalty in the monitored loss");
  row(s.keep, "keep", ValueRange::one_of(kKeepNames),
      "Which epoch's weights to end with");
  row(s.l2, "l2", kNotNegative,
      "The objective adds this times half the sum of the squared weights");
  // clang-format on
}

}  // namespace mlpfleet

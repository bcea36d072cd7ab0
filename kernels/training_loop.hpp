#pragma once

// The one training loop, for host and device: epochs, batch order, the step-size schedule, Adam's
// coefficients and early stopping. Engines differ in arithmetic only.

#include <cfloat>
#include <concepts>
#include <cstdint>

#include "kernels/batch.hpp"
#include "kernels/elementary.hpp"
#include "kernels/inline.hpp"
#include "kernels/lanes/scalar.hpp"
#include "kernels/random.hpp"
#include "kernels/update.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

struct TrainingPlan {
  TrainingSettings settings;
  std::uint32_t samples = 0;
  bool has_validation = false;
  std::uint64_t seed = 0;

  [[nodiscard]] MLPFLEET_INLINE std::uint32_t steps_per_epoch() const {
    return (samples - 1) / static_cast<std::uint32_t>(settings.batch_size) + 1;
  }
};

MLPFLEET_INLINE Penalty penalty_of(const TrainingSettings& settings) {
  return {settings.l1, settings.l2};
}
MLPFLEET_INLINE PenaltySum penalty_sum_of(const TrainingSettings& settings) {
  return {penalty_of(settings), settings.l1_on_biases};
}

/// Makes each step's `Update`.
struct StepClock {
  std::int64_t steps = 0;
  // 1 - beta^steps, by the moments' own recurrence: no pow, and no cancellation at small t.
  float first_correction = 0;
  float second_correction = 0;

  MLPFLEET_INLINE Update tick(const TrainingSettings& settings, float learning_rate) {
    ++steps;
    first_correction = fma(Scalar(settings.beta1), first_correction, 1 - settings.beta1).value;
    second_correction = fma(Scalar(settings.beta2), second_correction, 1 - settings.beta2).value;
    const float step_size =
        settings.optimizer == Optimizer::adam
            ? learning_rate * sqrt(Scalar(second_correction)).value / first_correction
            : learning_rate;
    return {{step_size, settings.beta1, settings.beta2, settings.epsilon, penalty_of(settings)},
            settings.optimizer,
            settings.l1_on_biases,
            settings.parameter_bound};
  }

  /// The clock after `steps` ticks. The corrections soon reach a fixed point, which ends the count.
  MLPFLEET_INLINE static StepClock after(std::int64_t steps, const TrainingSettings& settings) {
    StepClock clock;
    while (clock.steps < steps) {
      const StepClock before = clock;
      clock.tick(settings, 0);
      if (clock.first_correction == before.first_correction &&
          clock.second_correction == before.second_correction) {
        clock.steps = steps;
      }
    }
    return clock;
  }
};

/// All that the loop remembers. A training resumes from it at any step boundary.
struct Progress {
  StepClock clock;
  int epochs = 0;              ///< Those finished.
  std::uint32_t position = 0;  ///< The samples of the current epoch already used.
  float loss_at_last_gain = kUnbounded;
  float lowest_loss = kUnbounded;
  int epochs_since_gain = 0;
  int kept_epoch = 0;
  StopReason stop_reason = StopReason::running;
  float training_loss = 0;  ///< Of the kept weights, once `train` has finished.
  float validation_loss = 0;
};

MLPFLEET_INLINE float scheduled_learning_rate(const TrainingPlan& plan, std::int64_t steps_done) {
  if (plan.settings.schedule == Schedule::constant) return plan.settings.learning_rate;
  const std::int64_t total = std::int64_t{plan.settings.max_epochs} * plan.steps_per_epoch();
  const float left = static_cast<float>(total - steps_done) / static_cast<float>(total);
  const float sine = quarter_sine(Scalar(left)).value;  // Its square is (1 + cos(pi t)) / 2.
  return plan.settings.learning_rate * (sine * sine);
}

struct Step {
  Batch batch;
  Update update;
};

/// The epoch is over once `progress.position` reaches `plan.samples`.
MLPFLEET_INLINE Step next_step(const TrainingPlan& plan, Progress& progress) {
  const std::uint32_t left = plan.samples - progress.position;
  const auto full = static_cast<std::uint32_t>(plan.settings.batch_size);
  Batch batch{progress.position, static_cast<int>(left < full ? left : full)};
  if (plan.settings.reshuffle) {
    batch.order = Shuffle(plan.samples, random_bits(plan.seed, progress.epochs));
  }
  progress.position += batch.count;
  const float learning_rate = scheduled_learning_rate(plan, progress.clock.steps);
  return {batch, progress.clock.tick(plan.settings, learning_rate)};
}

/// From the sum of the samples' losses as each was trained on, the mean validation loss if there is
/// one, and the total of the `PenaltySum`.
MLPFLEET_INLINE EpochLoss epoch_loss(const TrainingPlan& plan, float training_sum, float validation,
                                     float penalty_sum) {
  const float training = training_sum / static_cast<float>(plan.samples);
  return {training, plan.has_validation ? validation : training,
          penalty_sum_of(plan.settings).value(penalty_sum)};
}

/// Applies the stopping rules. Returns whether the current weights become the kept ones.
MLPFLEET_INLINE bool end_epoch(const TrainingSettings& settings, const EpochLoss& loss,
                               Progress& progress) {
  ++progress.epochs;
  progress.position = 0;
  if (progress.kept_epoch == 0) progress.validation_loss = loss.validation;
  if (!(abs(Scalar(loss.training + loss.validation + loss.penalty)).value <= FLT_MAX)) {
    progress.stop_reason = StopReason::diverged;
    return false;
  }

  const float monitored = loss.validation + (settings.monitor_penalty ? loss.penalty : 0.0F);
  const bool is_gain = monitored < progress.loss_at_last_gain - settings.min_gain;
  const bool is_lowest = monitored < progress.lowest_loss;
  if (is_gain) progress.loss_at_last_gain = monitored;
  if (is_lowest) progress.lowest_loss = monitored;
  progress.epochs_since_gain = is_gain ? 0 : progress.epochs_since_gain + 1;

  if (settings.patience > 0 && progress.epochs_since_gain >= settings.patience) {
    progress.stop_reason = StopReason::no_gain;
  } else if (progress.epochs >= settings.max_epochs) {
    progress.stop_reason = StopReason::max_epochs;
  }

  const bool keep =
      settings.keep == Keep::last_epoch || (settings.keep == Keep::last_gain ? is_gain : is_lowest);
  if (keep) {
    progress.kept_epoch = progress.epochs;
    progress.validation_loss = loss.validation;
  }
  return keep;
}

/// Takes the mean training loss of the kept weights.
MLPFLEET_INLINE void end_training(const TrainingPlan& plan, float training_loss,
                                  Progress& progress) {
  progress.training_loss = training_loss;
  if (!plan.has_validation) progress.validation_loss = training_loss;
}

enum class DataPart : std::uint8_t { training, validation };

/// The arithmetic of one training. Sums follow summation.hpp. Several threads may run the loop
/// together on one `Progress`. Only the one that leads then changes it, or needs steps and losses.
template <class E>
concept Engine = requires(E engine, Step step, DataPart split, int epoch, EpochLoss loss) {
  { engine.leads() } -> std::same_as<bool>;
  /// Gives all threads the leader's answer, and its changes.
  { engine.agree(true) } -> std::same_as<bool>;
  /// Asked before each step.
  { engine.should_pause() } -> std::same_as<bool>;
  engine.step(step);
  /// The sum of the losses of all samples trained on since the last call.
  { engine.take_training_loss_sum() } -> std::same_as<float>;
  { engine.mean_loss(split) } -> std::same_as<float>;
  /// The total of the settings' `PenaltySum`. The first call after an epoch's last step.
  { engine.penalty_sum() } -> std::same_as<float>;
  engine.record(epoch, loss);  // Counted from 0.
  engine.save();
  engine.restore();
};

/// Trains until a stopping rule ends it (true), or the engine asks for a pause (false). It then
/// leaves the kept weights in the engine; with none kept, those that diverged.
template <Engine E>
MLPFLEET_INLINE bool train(E& engine, const TrainingPlan& plan, Progress& progress) {
  while (progress.stop_reason == StopReason::running) {
    while (progress.position < plan.samples) {
      if (engine.should_pause()) return false;
      engine.step(engine.leads() ? next_step(plan, progress) : Step{});
    }
    const float penalty_sum = engine.penalty_sum();
    const float training_sum = engine.take_training_loss_sum();
    const float validation = plan.has_validation ? engine.mean_loss(DataPart::validation) : 0;
    const EpochLoss loss = epoch_loss(plan, training_sum, validation, penalty_sum);
    if (engine.leads()) engine.record(progress.epochs, loss);
    if (engine.agree(engine.leads() && end_epoch(plan.settings, loss, progress))) engine.save();
  }
  if (progress.kept_epoch > 0) engine.restore();
  const float training_loss = engine.mean_loss(DataPart::training);
  if (engine.leads()) end_training(plan, training_loss, progress);
  return true;
}

}  // namespace mlpfleet::kernels

#include "kernels/training_loop.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace mlpfleet::kernels {
namespace {

using ::testing::ElementsAre;

/// Plays back given losses. Its "weights" are the number of epochs trained.
struct ScriptedEngine {
  static bool leads() { return true; }
  static bool agree(bool answer) { return answer; }

  std::vector<float> validation_losses;
  std::vector<float> magnitudes = {};
  bool pauses = false;
  int weights = 0;
  int saved = -1;
  bool paused = false;
  std::vector<Step> steps = {};

  bool should_pause() { return pauses && (paused = !paused); }
  void step(const Step& step) { steps.push_back(step); }
  static float take_training_loss_sum() { return 1; }
  float penalty_sum() {
    ++weights;
    return magnitudes.empty() ? 0 : magnitudes.at(weights - 1);
  }
  float mean_loss(DataPart /*split*/) { return validation_losses.at(weights - 1); }
  static void record(int /*epoch*/, const EpochLoss& /*loss*/) {}
  void save() { saved = weights; }
  void restore() { weights = saved; }
};

Progress run_script(ScriptedEngine& engine, const TrainingSettings& settings) {
  Progress progress;
  while (!train(engine, {settings, 300, true, 7}, progress)) continue;
  return progress;
}

// Epoch 2 gains. Epochs 3 and 4 creep lower, and only 4 is more than 0.1 below epoch 2. Epoch 6 is
// the lowest, but no gain.
const std::vector<float> kLosses{1, 0.8F, 0.74F, 0.68F, 0.9F, 0.66F, 0.7F, 0.1F};

TEST(StepClock, AfterManyStepsIsWhatTheTicksGive) {
  const TrainingSettings settings;
  StepClock ticked;
  for (const std::int64_t steps : {0, 1, 300, 50'000}) {
    while (ticked.steps < steps) ticked.tick(settings, 1);
    StepClock resumed = StepClock::after(steps, settings);
    EXPECT_EQ(resumed.steps, steps);
    EXPECT_EQ(resumed.tick(settings, 1).step.step_size,
              StepClock(ticked).tick(settings, 1).step.step_size);
  }
  EXPECT_EQ(StepClock::after(INT64_MAX / 2, settings).second_correction, ticked.second_correction);
}

TEST(TrainingLoop, StopsAfterPatienceAndKeepsTheChosenEpoch) {
  for (const auto& [keep, epoch] :
       {std::pair{Keep::lowest_loss, 6}, {Keep::last_gain, 4}, {Keep::last_epoch, 7}}) {
    ScriptedEngine engine{kLosses};
    const Progress progress = run_script(engine, {.patience = 3, .min_gain = 0.1F, .keep = keep});
    EXPECT_EQ(progress.stop_reason, StopReason::no_gain);
    EXPECT_EQ(progress.epochs, 7);
    EXPECT_EQ(progress.kept_epoch, epoch);
    EXPECT_EQ(engine.weights, epoch);
    EXPECT_EQ(progress.validation_loss, kLosses[epoch - 1]);
  }
}

TEST(TrainingLoop, RestoresAtTheEpochCapToo) {
  ScriptedEngine engine{kLosses};
  EXPECT_EQ(run_script(engine, {.max_epochs = 5}).stop_reason, StopReason::max_epochs);
  EXPECT_EQ(engine.weights, 4);
}

TEST(TrainingLoop, ZeroPatienceRunsEveryEpoch) {
  ScriptedEngine engine{{1, 2, 3, 4}};
  EXPECT_EQ(run_script(engine, {.max_epochs = 4, .patience = 0}).epochs, 4);
}

TEST(TrainingLoop, MonitorsThePenaltyOnlyIfAsked) {
  for (const bool monitor : {false, true}) {
    ScriptedEngine engine{{1, 1.1F}, {1, 0.2F}};
    const Progress progress =
        run_script(engine, {.l1 = 0.5F, .max_epochs = 2, .monitor_penalty = monitor});
    EXPECT_EQ(progress.kept_epoch, monitor ? 2 : 1);
  }
}

TEST(TrainingLoop, DivergenceRestoresTheKeptWeights) {
  ScriptedEngine bad_loss{{1, 0.5F, std::nanf("")}};
  ScriptedEngine bad_weight{{1, 0.5F, 0.1F}, {1, 1, kUnbounded}};
  for (ScriptedEngine* engine : {&bad_loss, &bad_weight}) {
    EXPECT_EQ(run_script(*engine, {.l1 = 0}).stop_reason, StopReason::diverged);
    EXPECT_EQ(engine->weights, 2);
  }
}

TEST(TrainingLoop, KeepsTheShortBatchAndResumesAtAnyStep) {
  ScriptedEngine engine{.validation_losses = {1, 1}, .pauses = true};
  run_script(engine, {.max_epochs = 2});
  std::vector<int> counts;
  for (const Step& step : engine.steps) counts.push_back(step.batch.count);
  EXPECT_THAT(counts, ElementsAre(128, 128, 44, 128, 128, 44));
  EXPECT_EQ(engine.steps[0].batch.order(5), engine.steps[2].batch.order(5));
  EXPECT_NE(engine.steps[0].batch.order(5), engine.steps[3].batch.order(5));
}

TEST(StepClock, FollowsAdamsBiasCorrection) {
  const TrainingSettings settings;
  StepClock clock;
  for (int t = 1; t <= 30'000; ++t) {
    const double exact = std::sqrt(1 - std::pow(0.999, t)) / (1 - std::pow(0.9, t));
    ASSERT_NEAR(clock.tick(settings, 1).step.step_size / exact, 1, 2e-5) << t;
  }
}

TEST(Shuffle, IsAPermutation) {
  for (const std::uint32_t size : {1, 2, 3, 100, 256, 257, 4096, 5000}) {
    const Shuffle shuffle(size, random_bits(1, size));
    std::vector<std::uint32_t> all(size);
    std::iota(all.begin(), all.end(), 0);
    std::vector<std::uint32_t> images;
    for (const std::uint32_t position : all) images.push_back(shuffle(position));
    std::sort(images.begin(), images.end());
    EXPECT_EQ(images, all);
  }
}

TEST(Shuffle, SendsNeighboursToIndependentPlaces) {
  constexpr int kCells = 16;
  constexpr int kDraws = 25'600;
  for (const std::uint32_t size : {1024, 48'000}) {
    // Both the high and the low bits of two neighbours' images, jointly.
    for (const std::uint32_t divisor : {1U, size / kCells}) {
      int counts[kCells * kCells] = {};
      for (int key = 0; key < kDraws; ++key) {
        const Shuffle shuffle(size, random_bits(2, key));
        ++counts[shuffle(6) / divisor % kCells * kCells + shuffle(7) / divisor % kCells];
      }
      double chi_squared = 0;
      for (const int count : counts) chi_squared += (count - 100) * (count - 100) / 100.0;
      EXPECT_LT(chi_squared, 347);  // The 99.99% point at 255 degrees of freedom.
    }
  }
}

}  // namespace
}  // namespace mlpfleet::kernels

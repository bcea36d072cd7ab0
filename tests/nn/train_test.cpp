#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "nn/rounding.hpp"
#include "nn/scaling.hpp"
#include "nn/split.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

TrainOptions briefly(int epochs) {
  TrainOptions options{.hidden = {8}};
  options.training.learning_rate = 0.02F;
  options.training.max_epochs = epochs;
  return options;
}

/// Of a table with one input: these values, or else a different one in each row.
nn::Split split_of(std::size_t rows, std::vector<std::int32_t> labels, double fraction,
                   std::uint64_t key, std::vector<float> inputs = {}) {
  labels.resize(rows);
  while (inputs.size() < rows) inputs.push_back(static_cast<float>(inputs.size()));
  return nn::split_rows({.columns = 1, .inputs = inputs, .outputs = 3, .labels = labels}, fraction,
                        key);
}

TEST(Split, HoldsOutEachClassInProportionButNeverAllOfOne) {
  std::vector<std::int32_t> labels(301, 0);
  std::fill_n(labels.begin(), 100, 2);
  labels[150] = 1;
  const nn::Split split = split_of(labels.size(), labels, 0.2, 7);
  std::vector<int> held_out(3);
  for (const std::uint32_t row : std::span(split.rows).last(split.validation_rows)) {
    ++held_out[labels[row]];
  }
  EXPECT_THAT(held_out, ElementsAre(40, 0, 20));

  std::vector<std::uint32_t> every_row(labels.size());
  std::iota(every_row.begin(), every_row.end(), 0);
  EXPECT_TRUE(std::is_permutation(every_row.begin(), every_row.end(), split.rows.begin()));
  EXPECT_EQ(split_of(labels.size(), labels, 0.999, 7).validation_rows, 298);
}

TEST(Split, EveryRowIsAsLikelyToBeHeldOut) {
  std::vector<int> times(40);
  for (int key = 0; key < 1000; ++key) {
    const nn::Split split = split_of(times.size(), {}, 0.25, key);
    for (const std::uint32_t row : std::span(split.rows).last(10)) ++times[row];
  }
  for (const int count : times) EXPECT_NEAR(count, 250, 55);  // Four standard deviations.
}

TEST(Split, TooFewRowsAreNotHeldOut) {
  EXPECT_EQ(split_of(90, {}, 0.1, 1).validation_rows, 0);
  EXPECT_EQ(split_of(100, {}, 0.1, 1).validation_rows, 10);
}

TEST(Split, CopiesOfARowStayOnOneSide) {
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;
  for (std::uint64_t draw = 0; draw < 900; ++draw) {
    // A bootstrap sample, in which a third of the rows are one row.
    const int original = draw % 3 == 0 ? 0 : static_cast<int>(kernels::random_bits(1, draw) % 300);
    inputs.push_back(static_cast<float>(original));
    labels.push_back(original % 2);
  }
  for (int key = 0; key < 30; ++key) {
    const nn::Split split = split_of(inputs.size(), labels, 0.1, key, inputs);
    std::set<float> held_out;
    for (const std::uint32_t row : std::span(split.rows).last(split.validation_rows)) {
      held_out.insert(inputs[row]);
    }
    EXPECT_NEAR(held_out.size(), 26, 2);
    EXPECT_FALSE(held_out.contains(0));
    for (const std::uint32_t row : std::span(split.rows).first(900 - split.validation_rows)) {
      ASSERT_FALSE(held_out.contains(inputs[row]));
    }
  }
}

TEST(Split, RepeatedObservationsAreNoCopies) {
  std::vector<float> doses;
  std::vector<std::int32_t> outcomes;
  for (int row = 0; row < 600; ++row) {
    doses.push_back(static_cast<float>(row % 5));
    outcomes.push_back(row % 2);
  }
  EXPECT_EQ(split_of(600, outcomes, 0.1, 1, doses).validation_rows, 60);
}

TEST(Scaling, AColumnThatVariesByRoundingAloneIsConstant) {
  // Beside a second input, and with targets that follow the column or say nothing of it.
  const auto scale_of = [](const std::vector<double>& values, bool tells = false) {
    std::vector<double> inputs;
    std::vector<std::int32_t> labels;
    for (std::size_t row = 0; row < 60; ++row) {
      inputs.insert(inputs.end(), {values[row % values.size()], 0.5 * row});
      labels.push_back((tells ? row % values.size() == 0 : row < 30) ? 1 : 0);
    }
    Scaling measured = nn::measure_columns(inputs, 2);
    nn::ignore_rounding_noise({.columns = 2, .inputs = inputs, .outputs = 2, .labels = labels},
                              measured);
    return measured.scale.front();
  };
  EXPECT_EQ(scale_of({1, 0.9999999999999998, 1.0000000000000002}), 0);
  EXPECT_EQ(scale_of({100, 99.9999999999999, 100}), 0);
  EXPECT_EQ(scale_of({1, 0.99999994, 1.0000001}), 0);
  EXPECT_EQ(scale_of({1, 0.99999994F, 1.0000001F}), 0);
  EXPECT_EQ(scale_of({0, 1.11022302462516e-16, -0x1p-52}), 0);
  EXPECT_EQ(scale_of({0, 5.9604645e-08, -1.1920929e-07}), 0);
  EXPECT_EQ(scale_of({0.999999, 1, 1.000001}), 0);
  EXPECT_EQ(scale_of({1.2246e-16, -2.4493e-16, 3.6739e-16}), 0);

  EXPECT_EQ(scale_of({1700000000.25, 1700000000.75}), 0.25);
  EXPECT_EQ(scale_of({20240102, 20240104}), 1);
  EXPECT_EQ(scale_of({2460000.5, 2460002.5}), 1);
  EXPECT_NEAR(scale_of({52.52001, 52.52003}), 1e-5, 1e-12);
  EXPECT_EQ(scale_of({0x1p-24, 0x3p-24}, true), 0x1p-24);
  EXPECT_NEAR(scale_of({-1.1e-13, 1.1e-13}, true), 1.1e-13, 1e-25);
  EXPECT_NEAR(scale_of({1, 1.0001}), 5e-5, 1e-12);
  EXPECT_NEAR(scale_of({1e-19, 3e-19}), 1e-19, 1e-30);
  EXPECT_NEAR(scale_of({1e-200, 3e-200}), 1e-200, 1e-210);
}

TEST(Train, AConstantResponseIsPredictedExactly) {
  const std::vector<float> x = random_floats(200, 3);
  std::vector<double> y;
  for (const float value : x) y.insert(y.end(), {2e-6, value});
  const Samples samples{
      .columns = 1, .inputs = x, .outputs = 2, .targets = y, .loss = Loss::squared};
  const TrainResult result = train(cpu(), samples, briefly(30));
  EXPECT_THAT(predict(cpu(), result.model, std::span<const double>({0.5})),
              ElementsAre(2e-6, ::testing::DoubleNear(0.5, 0.05)));
  EXPECT_FALSE(result.fit.collapsed);
}

TEST(Train, SaysHowATrainingFailed) {
  const std::vector<float> x = random_floats(60, 3);
  const TrainTask line{
      {.columns = 1, .inputs = x, .outputs = 1, .targets = x, .loss = Loss::squared}};
  std::vector<TrainTask> tasks(4, line);
  tasks[0].options.training.learning_rate = 1000;
  tasks[1].options.hidden = std::vector(12, 1);  // One of these units is dead.
  tasks[2].options.training = {.learning_rate = 1e-5F, .max_epochs = 1, .patience = 0};
  tasks[2].options.initialisation = Initialisation::he;
  tasks[2].options.seed = 6;  // Whose initial weights are far worse than a constant.
  const std::vector<TrainResult> results = train(cpu(), tasks);

  EXPECT_EQ(results[0].fit.stop_reason, StopReason::diverged);
  EXPECT_THAT(describe_divergence(results[0].fit), HasSubstr("over twice"));
  EXPECT_TRUE(results[1].fit.collapsed);
  EXPECT_GT(results[2].fit.training_loss, 2);
  EXPECT_TRUE(results[2].fit.cut_short);
  EXPECT_EQ(results[3].fit.stop_reason, StopReason::no_gain);
  EXPECT_FALSE(results[3].fit.collapsed || results[3].fit.cut_short);
}

TEST(Train, HeavyTailsAreNoDivergence) {
  const std::vector<float> x = random_floats(100, 3);
  std::vector<double> y;
  for (const float u : random_floats(100, 4)) y.push_back(std::exp(8 * u));
  std::vector<TrainTask> tasks(
      30, {{.columns = 1, .inputs = x, .outputs = 1, .targets = y, .loss = Loss::squared},
           briefly(500)});
  for (std::size_t seed = 0; seed < tasks.size(); ++seed) tasks[seed].options.seed = seed;
  for (const TrainResult& result : train(cpu(), tasks)) {
    EXPECT_EQ(result.fit.stop_reason, StopReason::no_gain);
  }
}

TEST(Predict, ProbabilitiesSumToOneInDoublePrecision) {
  const std::vector<double> rows = predict(cpu(), {initialise({{2, 9, 7}}, 1)}, Halves(50).inputs);
  for (auto row = rows.begin(); row != rows.end(); row += 7) {
    EXPECT_NEAR(std::accumulate(row, row + 7, 0.0), 1, 1e-15);
  }
}

TEST(Train, LearnsFromColumnsOfAnyScale) {
  const Halves data(300);
  std::vector<double> inputs;
  for (std::size_t row = 0; row < data.labels.size(); ++row) {
    // In fp32 the first column would be constant.
    inputs.insert(inputs.end(), {1.7e9 + data.inputs[2 * row], 1e-9 * data.inputs[2 * row + 1]});
  }
  Samples samples = data.samples();
  samples.inputs = inputs;
  const TrainResult result = train(cpu(), samples, briefly(20));
  EXPECT_EQ(result.validation_rows, 30);
  EXPECT_NEAR(result.model.input_scaling.mean[0], 1.7e9, 0.1);
  EXPECT_NEAR(result.model.input_scaling.scale[0], std::sqrt(1.0 / 3), 0.05);

  const std::vector<double> probabilities = predict(cpu(), result.model, inputs);
  int right = 0;
  for (std::size_t row = 0; row < data.labels.size(); ++row) {
    right += probabilities[2 * row + data.labels[row]] > 0.5 ? 1 : 0;
  }
  EXPECT_GT(right, 285);
}

TEST(Train, ARegressionAnswersInTheDatasOwnUnits) {
  const std::vector<float> x = random_floats(200, 3);
  std::vector<double> y;
  for (const float value : x) y.insert(y.end(), {1e6 + 100 * value, -1e-3 * value});
  const Samples samples{
      .columns = 1, .inputs = x, .outputs = 2, .targets = y, .loss = Loss::squared};
  const Model model = train(cpu(), samples, briefly(30)).model;
  const std::vector<double> predicted = predict(cpu(), model, std::span<const double>({0.5}));
  EXPECT_NEAR(predicted[0], 1e6 + 50, 3);
  EXPECT_NEAR(predicted[1], -0.5e-3, 3e-5);
}

TEST(Train, RescalesRoundedProbabilities) {
  const std::vector<float> x = random_floats(64, 3);
  std::vector<double> targets;
  for (std::size_t row = 0; row < x.size(); ++row) targets.insert(targets.end(), {0.66, 0.33});
  const Samples samples{.columns = 1, .inputs = x, .outputs = 2, .targets = targets};
  EXPECT_NEAR(predict(cpu(), train(cpu(), samples, briefly(50)).model, x)[0], 2.0 / 3, 0.01);
  targets[10] = 0.5;
  EXPECT_REFUSED(train(cpu(), samples), "targets[5] must be probabilities");
}

TEST(Train, AColumnThatWasConstantChangesNoPrediction) {
  Halves data(100);
  for (std::size_t row = 0; row < data.labels.size(); ++row)
    data.inputs[2 * row + 1] = row % 3 == 0 ? 0.1F : 0.10000001F;
  const Model model = train(cpu(), data.samples(), briefly(3)).model;
  const std::vector<float> seen = {0.3F, 0.1F};
  const std::vector<float> unseen = {0.3F, 1e6F};
  EXPECT_EQ(predict(cpu(), model, seen), predict(cpu(), model, unseen));
}

TEST(Train, StopsEarlyOnNoiseAndKeepsTheBestEpoch) {
  Halves data(200);
  std::reverse(data.labels.begin(), data.labels.end());
  const FitResult fit = train(cpu(), data.samples(), briefly(500)).fit;
  EXPECT_EQ(fit.stop_reason, StopReason::no_gain);
  for (const EpochLoss& epoch : fit.history) {
    EXPECT_GE(epoch.validation, fit.history[fit.kept_epoch - 1].validation);
  }
}

TEST(Train, ATaskGivesTheSameModelAloneAndInAFleet) {
  const Halves small(40);
  const Halves large(150);
  std::vector<TrainTask> tasks = {
      {small.samples(), briefly(2)}, {large.samples(), briefly(2)}, {large.samples(), briefly(2)}};
  tasks[2].options.seed = 1;
  const std::vector<TrainResult> results = train(cpu(), tasks);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    EXPECT_TRUE(results[index].model ==
                train(cpu(), tasks[index].samples, tasks[index].options).model);
  }
  EXPECT_NE(results[1].model.network.parameters, results[2].model.network.parameters);
}

TEST(Train, DivergenceIsAnErrorForOneModelAndAResultInAFleet) {
  const Halves data(40);
  std::vector<TrainTask> tasks(2, {data.samples(), briefly(3)});
  tasks[0].options.training.learning_rate = 1e30F;
  const std::vector<TrainResult> results = train(cpu(), tasks);
  EXPECT_EQ(results[0].fit.stop_reason, StopReason::diverged);
  EXPECT_EQ(results[1].fit.stop_reason, StopReason::max_epochs);
  EXPECT_THROW(train(cpu(), tasks[0].samples, tasks[0].options), std::runtime_error);
}

TEST(Train, RefusesBadSamples) {
  Halves data(40);
  const auto train_changed = [&](auto&& change) {
    std::vector<TrainTask> tasks(2, {data.samples()});
    change(tasks[1].samples);
    train(cpu(), tasks);
  };
  EXPECT_REFUSED(train_changed([](Samples& s) { s.inputs = {}; }), "task 1: there are no inputs");
  EXPECT_REFUSED(train_changed([](Samples& s) { s.columns = 3; }), "do not make rows of 3");
  EXPECT_REFUSED(train_changed([](Samples& s) { s.columns = 0; }), "number of columns");
  EXPECT_REFUSED(train_changed([](Samples& s) { s.columns = 1; }), "expected 80 labels");
  EXPECT_REFUSED(train_changed([](Samples& s) { s.labels = {}; }), "either labels or targets");
  EXPECT_REFUSED(train_changed([](Samples& s) { s.loss = Loss::squared; }), "not labels");
  EXPECT_REFUSED(train(cpu(), data.samples(), {.validation_fraction = 1}), "validation_fraction");
  data.labels[3] = -1;
  EXPECT_REFUSED(train(cpu(), data.samples()), "labels[3] must be from 0 to 1, not -1");
  data.inputs[5] = NAN;
  EXPECT_REFUSED(train(cpu(), data.samples()), "inputs[2][1] is not finite");
}

TEST(Predict, AppliesTheScalingOnBothSidesAcrossBlocks) {
  constexpr int kWidth = kMaxWidth;  // So wide that a block holds 16 rows.
  Model model{{{{kWidth, 1}, Loss::squared}, std::vector<float>(kWidth + 1)}};
  model.network.parameters.front() = 3;
  model.network.parameters.back() = 1;
  model.input_scaling = {std::vector<double>(kWidth, 10), std::vector<double>(kWidth, 2)};
  model.output_scaling = {{100}, {0.5}};
  std::vector<float> inputs(18 * kWidth);
  for (int row = 0; row < 18; ++row) inputs[row * kWidth] = static_cast<float>(row);
  const std::vector<double> outputs = predict(cpu(), model, inputs);
  for (int row = 0; row < 18; ++row)
    EXPECT_EQ(outputs[row], 100 + 0.5 * (3 * (row - 10) / 2.0 + 1));
}

TEST(Predict, RefusesWhatWouldGiveNoAnswer) {
  Model model{{{{2, 1}, Loss::squared}, {1e30F, 0, 0}}};
  const auto predict_at = [&](std::vector<double> inputs) { predict(cpu(), model, inputs); };
  EXPECT_REFUSED(predict_at({}), "there are no inputs");
  EXPECT_REFUSED(predict_at({1, 2, 3}), "do not make rows of 2");
  EXPECT_REFUSED(predict_at({1, NAN}), "inputs[0][1] is not finite");
  EXPECT_REFUSED(predict_at({1, 1e39}), "too large for fp32");
  EXPECT_REFUSED(predict_at({1, 1, 1e30, 1}), "sample 1");
  model.input_scaling = {{0, 0}, {1, 0}};
  EXPECT_REFUSED(predict_at({1, 1}), "a scale must be finite and above 0");
}

}  // namespace
}  // namespace mlpfleet::test

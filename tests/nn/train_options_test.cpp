// Weights, losses, the caller's validation set, and going on from a model.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

TrainOptions for_epochs(int epochs) {
  TrainOptions options{.hidden = {8}};
  options.training.learning_rate = 0.02F;
  options.training.max_epochs = epochs;
  return options;
}

/// y = 1000 + 50 x, plus noise that is uniform within 10.
struct NoisyLine {
  std::vector<float> x = random_floats(600, 1);
  std::vector<float> y = random_floats(600, 2, 10);

  NoisyLine() {
    for (std::size_t row = 0; row < x.size(); ++row) y[row] += 1000 + 50 * x[row];
  }
  [[nodiscard]] Samples samples(Loss loss) const {
    return {.columns = 1, .inputs = x, .outputs = 1, .targets = y, .loss = loss};
  }
};

std::vector<double> at_zero(const Model& model) {
  return predict(cpu(), model, std::vector<float>(model.network.shape.inputs()));
}

TEST(Losses, QuantilesComeInIncreasingOrder) {
  TrainOptions options = for_epochs(60);
  options.quantiles = {0.9F, 0.1F, 0.5F};
  using ::testing::DoubleNear;
  EXPECT_THAT(at_zero(train(cpu(), NoisyLine().samples(Loss::quantile), options).model),
              ElementsAre(DoubleNear(992, 2), DoubleNear(1000, 2), DoubleNear(1008, 2)));
  options.quantiles = {0.5F, 0.5F};
  EXPECT_REFUSED(train(cpu(), NoisyLine().samples(Loss::quantile), options), "none repeated");
  options.quantiles = {NAN};
  EXPECT_REFUSED(train(cpu(), NoisyLine().samples(Loss::quantile), options), "a quantile must be");
  EXPECT_REFUSED(train(cpu(), NoisyLine().samples(Loss::squared), options),
                 "need the quantile loss");
}

TEST(Losses, HuberShrugsOffHugeOutliersAndTakesDeltaInTheDatasUnits) {
  NoisyLine line;
  for (std::size_t row = 0; row < line.y.size(); row += 25) line.y[row] = 1e20F;
  TrainOptions options = for_epochs(60);
  EXPECT_NEAR(at_zero(train(cpu(), line.samples(Loss::huber), options).model)[0], 1000, 5);
  options.huber_delta = 3;
  const Model model = train(cpu(), line.samples(Loss::huber), options).model;
  EXPECT_NEAR(model.network.shape.huber_delta * model.output_scaling.scale[0], 3, 1e-5);
}

TEST(Losses, ATinyHuberDeltaStillLearnsAndCanGoOn) {
  const NoisyLine line;
  std::vector<float> with_constant;
  for (const float response : line.y) with_constant.insert(with_constant.end(), {response, 7});
  Samples samples = line.samples(Loss::huber);
  samples.outputs = 2;
  samples.targets = with_constant;
  TrainOptions options = for_epochs(60);
  options.huber_delta = 0.01F;
  const Model first = train(cpu(), samples, options).model;
  options.start = &first;
  const std::vector<double> at_half =
      predict(cpu(), train(cpu(), samples, options).model, std::vector{0.5F});
  EXPECT_THAT(at_half, ElementsAre(::testing::DoubleNear(1025, 4), 7));
}

TEST(Losses, FarResponsesThatTheInputsPredictAreNoOutliers) {
  NoisyLine line;
  for (std::size_t row = 0; row < line.y.size(); ++row)
    line.y[row] = line.x[row] > 0.7F ? 100 : 1e-9F * line.y[row];
  line.y[0] = 1e9F;
  for (const Loss loss : {Loss::huber, Loss::quantile}) {
    TrainOptions options = for_epochs(200);
    options.hidden = {32};
    EXPECT_NEAR(
        predict(cpu(), train(cpu(), line.samples(loss), options).model, std::vector{0.85F})[0], 100,
        25);
  }
}

TEST(Losses, TheBestConstantFollowsTheLossAndTheWeights) {
  const float targets[] = {0, 1, 2, 100};
  const float weights[] = {1, 1, 2, 1};
  const DataView data{4, targets, nullptr, targets, weights};
  EXPECT_NEAR(constant_prediction_loss({{1, 1}, Loss::squared}, data), 10009.0 / 5 - 21 * 21, 1e-3);
  // The constants are 1.75, and 2.
  EXPECT_NEAR(constant_prediction_loss({{1, 1}, Loss::huber}, data),
              (1.25 + 0.28125 + 0.0625 + 97.75) / 5, 0.01);
  EXPECT_NEAR(constant_prediction_loss(
                  {.widths = {1, 1}, .loss = Loss::quantile, .quantiles = {0.5F}}, data),
              101.0 / 10, 1e-5);
}

TEST(Weights, OnlyTheirRatiosMatterAndARowOfZeroIsAsIfAbsent) {
  Halves halves(200);
  std::vector<double> weights(200, 1);
  std::fill_n(weights.begin(), 50, 3);
  Samples samples = halves.samples();
  samples.weights = weights;
  const Model expected = train(cpu(), samples, for_epochs(3)).model;
  EXPECT_FALSE(expected == train(cpu(), halves.samples(), for_epochs(3)).model);

  for (double& weight : weights) weight *= 0x1p-40;
  weights.push_back(0);
  halves.labels.push_back(0);
  halves.inputs.insert(halves.inputs.end(), {1e9F, -1e9F});
  samples = halves.samples();
  samples.weights = weights;
  EXPECT_TRUE(train(cpu(), samples, for_epochs(3)).model == expected);
  weights[7] = -1;
  EXPECT_REFUSED(train(cpu(), samples), "weights[7] must be a number, 0 or more");
  std::ranges::fill(weights, 0);
  EXPECT_REFUSED(train(cpu(), samples), "weight is zero");
}

TEST(Weights, ClassWeightsMultiplyThem) {
  const std::vector<float> inputs(400);
  std::vector<std::int32_t> labels(400);
  std::vector<float> weights(400, 1);
  std::fill_n(labels.begin(), 100, 1);
  std::fill_n(weights.begin(), 100, 2);
  const Samples samples{
      .columns = 1, .inputs = inputs, .outputs = 2, .labels = labels, .weights = weights};
  TrainOptions options = for_epochs(100);
  options.validation_fraction = 0;
  options.training.batch_size = 400;
  EXPECT_NEAR(at_zero(train(cpu(), samples, options).model)[1], 0.4, 0.01);
  options.class_weights = {1, 6};
  EXPECT_NEAR(at_zero(train(cpu(), samples, options).model)[1], 0.8, 0.01);
  options.class_weights = {1, 1e9};
  EXPECT_GT(at_zero(train(cpu(), samples, options).model)[1], 0.99);
  options.balance_classes = true;
  EXPECT_REFUSED(train(cpu(), samples, options), "not both");
  options.class_weights = {};
  EXPECT_NEAR(at_zero(train(cpu(), samples, options).model)[1], 0.5, 0.01);
}

TEST(Scaling, LeavesColumnsOfZerosAndOnesAlone) {
  const std::vector<float> inputs{0, 0, 1, 1, 1, 1, 0, 2, 1};
  const std::vector<std::int32_t> labels{0, 1, 0};
  const Model model = train(cpu(), {3, inputs, 2, labels}, for_epochs(1)).model;
  EXPECT_THAT(model.input_scaling.mean, ElementsAre(0, 1, 1));
  EXPECT_THAT(model.input_scaling.scale, ElementsAre(1, std::sqrt(2.0 / 3), 1));
}

TEST(Validation, TheCallersRowsChooseTheEpoch) {
  const Halves training(200);
  Halves opposite(30);
  for (std::int32_t& label : opposite.labels) label = 1 - label;
  TrainOptions options = for_epochs(10);
  options.training.learning_rate = 0.002F;
  options.validation = opposite.samples();
  std::vector<int> epochs;
  options.on_epoch = [&](int epoch, const EpochLoss& /*loss*/) { epochs.push_back(epoch); };
  const TrainResult result = train(cpu(), training.samples(), options);
  EXPECT_EQ(result.training_rows, 200);
  EXPECT_EQ(result.validation_rows, 30);
  EXPECT_EQ(result.fit.kept_epoch, 1);
  EXPECT_THAT(epochs, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));

  const std::vector<double> logs =
      predict(cpu(), result.model, opposite.inputs, Output::log_probabilities);
  double loss = 0;
  for (std::size_t row = 0; row < 30; ++row) loss -= logs[2 * row + opposite.labels[row]] / 30;
  EXPECT_NEAR(result.fit.validation_loss, loss, 1e-6);
  opposite.labels[4] = 2;
  EXPECT_REFUSED(train(cpu(), training.samples(), options), "in the validation data, labels[4]");
}

TEST(Validation, RowsFromElsewhereMakeNoDivergence) {
  NoisyLine shifted;
  for (float& response : shifted.y) response += 100;
  TrainOptions options = for_epochs(100);
  options.validation = shifted.samples(Loss::squared);
  EXPECT_EQ(train(cpu(), NoisyLine().samples(Loss::squared), options).fit.stop_reason,
            StopReason::no_gain);
}

TEST(GoingOn, WeighsEachRowAgainstAllBeforeIt) {
  Model model{initialise({{1, 2}}, 1), {"x"}};
  TrainOptions options{.hidden = {}, .class_weights = {1, 9}, .start = &model};
  options.training.learning_rate = 0.01F;
  StreamState state;
  for (int row = 0; row < 1000; ++row) {
    const std::vector<float> input{0};
    const std::vector<std::int32_t> label{row % 10 == 5 ? 1 : 0};
    model = train_on_piece(cpu(), {{1, input, 2, label}, options}, state).model;
  }
  EXPECT_NEAR(at_zero(model)[1], 0.5, 0.05);
  EXPECT_THAT(model.input_names, ElementsAre("x"));
}

TEST(GoingOn, KeepsTheModelsScalingAndItsOptimiser) {
  NoisyLine line;
  TrainOptions options = for_epochs(1);
  options.training.reshuffle = false;
  options.training.l1 = 0;
  options.validation_fraction = 0;
  const Model first = train(cpu(), line.samples(Loss::squared), options).model;
  for (float& response : line.y) response += 30;

  options.start = &first;
  options.training.max_epochs = 2;
  options.training.keep = Keep::last_epoch;
  const Model at_once = train(cpu(), line.samples(Loss::squared), options).model;
  EXPECT_EQ(at_once.output_scaling, first.output_scaling);
  EXPECT_NEAR(at_zero(at_once)[0], 1030, 5);

  StreamState state;
  Model model = first;
  options.start = &model;
  for (int piece = 0; piece < 2; ++piece) {
    model = train_on_piece(cpu(), {line.samples(Loss::squared), options}, state).model;
  }
  EXPECT_TRUE(model == at_once);
  EXPECT_EQ(state.rows, 1200);

  options.training.learning_rate = 1e30F;
  EXPECT_EQ(train_on_piece(cpu(), {line.samples(Loss::squared), options}, state).fit.stop_reason,
            StopReason::diverged);
  EXPECT_EQ(state.rows, 1200);
  options.hidden = {9};
  EXPECT_REFUSED(train(cpu(), line.samples(Loss::squared), options), "layers of 1, 8, 1 units");
}

TEST(Initialise, PyTorchsIsUniformWithinOneOverTheRootOfTheInputs) {
  const Shape shape{{400, 900, 2}};
  const std::vector<float> parameters = initialise(shape, 1, Initialisation::pytorch).parameters;
  const auto from = [&](std::size_t first, std::size_t end) {
    return std::span(&parameters[first], end - first);
  };
  for (const auto& [part, bound] : {std::pair{from(0, shape.bias_offset(0)), 1 / 20.0},
                                    {from(shape.bias_offset(0), shape.weight_offset(1)), 1 / 20.0},
                                    {from(shape.weight_offset(1), parameters.size()), 1 / 30.0}}) {
    const double squares = std::inner_product(part.begin(), part.end(), part.begin(), 0.0);
    EXPECT_NEAR(std::sqrt(3 * squares / static_cast<double>(part.size())), bound, bound / 20);
    EXPECT_LE(std::ranges::max(part), bound);
    EXPECT_GE(std::ranges::min(part), -bound);
  }
}

}  // namespace
}  // namespace mlpfleet::test

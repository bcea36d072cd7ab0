#include <algorithm>
#include <cmath>
#include <numeric>

#include "mlpfleet/model_file.hpp"
#include "nn/split.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

TrainOptions small_ensemble() {
  TrainOptions options = ensemble_options();
  options.hidden = {8};
  options.training.max_epochs = 15;
  return options;
}

TEST(Ensemble, PredictsItsMembersMean) {
  const Halves data(200);
  const Model model = train(cpu(), data.samples(), small_ensemble()).model;
  const std::size_t members = model.other_members.size() + 1;
  ASSERT_TRUE(members == 5 || members == 10);
  std::vector<double> mean(400);
  for (std::size_t member = 0; member < members; ++member) {
    Model alone = model;
    alone.other_members.clear();
    if (member > 0) alone.network.parameters = model.other_members[member - 1];
    const std::vector<double> own = predict(cpu(), alone, data.inputs);
    for (std::size_t at = 0; at < mean.size(); ++at)
      mean[at] += own[at] / static_cast<double>(members);
  }
  EXPECT_THAT(predict(cpu(), model, data.inputs),
              ::testing::Pointwise(::testing::DoubleNear(1e-6), mean));
  for (double& probability : mean) probability = std::log(probability);
  EXPECT_THAT(predict(cpu(), model, data.inputs, Output::log_probabilities),
              ::testing::Pointwise(::testing::DoubleNear(1e-5), mean));
}

TEST(Ensemble, IsTheSameOnEveryBackendAndFromAFile) {
  const Halves data(100);
  const Model model = train(cpu(), data.samples(), small_ensemble()).model;
  EXPECT_TRUE(train(*make_backend("cpu", {.threads = 1}), data.samples(), small_ensemble()).model ==
              model);
  EXPECT_TRUE(decode_model(encode_model(model)) == model);
}

TEST(Ensemble, ItsScoreIsNotFooledByNoiseThatItCanLearnByHeart) {
  // Every row stands twice.
  std::vector<float> inputs = random_floats(std::size_t{150} * 10, 1);
  std::vector<float> targets = random_floats(150, 2);
  for (std::vector<float>* values : {&inputs, &targets}) {
    const std::vector<float> once = *values;
    values->insert(values->end(), once.begin(), once.end());
  }
  TrainOptions options = small_ensemble();
  options.hidden = {32};
  options.training.l1 = 0;
  options.training.keep = Keep::last_epoch;
  const TrainResult result = train(
      cpu(),
      {.columns = 10, .inputs = inputs, .outputs = 1, .targets = targets, .loss = Loss::squared},
      options);
  const std::vector<double> outputs = predict(cpu(), result.model, inputs);
  Evaluation seen(result.model.network.shape);
  for (std::size_t row = 0; row < 300; ++row)
    seen.add({&outputs[row], 1}, std::vector<double>{targets[row]});
  EXPECT_GT(seen.score(), 0.7);
  EXPECT_LT(result.validation_score.value_or(1), 0.05);
  EXPECT_EQ(result.validation_rows, 300);
}

TEST(Ensemble, FindsASharpStepAndItsQuantiles) {
  const std::vector<float> inputs = random_floats(1000, 1);
  std::vector<float> targets = random_floats(1000, 2);
  for (std::size_t row = 0; row < 1000; ++row) targets[row] += inputs[row] > 0.3 ? 10 : 0;
  TrainOptions options = small_ensemble();
  options.quantiles = {0.1F, 0.9F};
  const Model model = train(cpu(),
                            {.columns = 1,
                             .inputs = inputs,
                             .outputs = 1,
                             .targets = targets,
                             .loss = Loss::quantile},
                            options)
                          .model;
  EXPECT_THAT(predict(cpu(), model, std::vector{0.15, 0.45}),
              ::testing::Pointwise(::testing::DoubleNear(0.6), {-0.8, 0.8, 9.2, 10.8}));
  EXPECT_EQ(predict(cpu(), model, std::vector{1e6}), predict(cpu(), model, std::vector{2.0}));
}

TEST(Ensemble, RefusesWhatItCannotDoAndSaysWhenItDiverges) {
  const Halves data(40);
  const auto with = [&](const auto& change) {
    TrainOptions options = small_ensemble();
    change(options);
    return train(cpu(), data.samples(), options);
  };
  const Model single = untrained_model({data.samples(), {.hidden = {8}}});
  const Model ensemble = with([](TrainOptions&) {}).model;
  EXPECT_REFUSED(with([&](TrainOptions& options) { options.validation = data.samples(); }),
                 "no validation data");
  EXPECT_REFUSED(with([&](TrainOptions& options) { options.start = &single; }), "cannot go on");
  EXPECT_REFUSED(with([](TrainOptions& options) { options.standardise = false; }), "standardises");
  EXPECT_REFUSED(train(cpu(), data.samples(), {.start = &ensemble}), "cannot be trained further");
  EXPECT_REFUSED(train(cpu(), Halves(1).samples(), small_ensemble()), "1 sample");
  EXPECT_THROW(with([](TrainOptions& options) { options.training.learning_rate = 1e30F; }),
               std::runtime_error);
}

TEST(Folds, HoldEveryRowOnceAndShareOutEachClass) {
  const Halves data(103);
  const nn::Folds folds = nn::deal_folds(data.samples(), 5, 1, {});
  std::vector<std::uint32_t> all(103);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_THAT(folds.rows, ::testing::UnorderedElementsAreArray(all));
  const double share = std::accumulate(data.labels.begin(), data.labels.end(), 0) / 5.0;
  for (std::size_t fold = 0; fold < 5; ++fold) {
    int ones = 0;
    for (std::size_t at = folds.starts[fold]; at < folds.starts[fold + 1]; ++at)
      ones += data.labels[folds.rows[at]];
    EXPECT_NEAR(ones, share, 1);
  }
}

}  // namespace
}  // namespace mlpfleet::test

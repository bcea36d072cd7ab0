#include <algorithm>
#include <cmath>

#include "tests/backends/contract/subject.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/reference.hpp"

namespace mlpfleet::testing {
namespace {

/// After one step from zero, Adam's first moment is a fixed share of the gradient.
std::vector<float> first_gradient(const Backend& backend, Job job, float* loss = nullptr,
                                  float l2 = 0) {
  job.settings.l1 = 0;
  job.settings.l2 = l2;
  job.settings.beta1 = 0.5F;
  const auto trainer = backend.trainer(job.shape, job.parameters, job.settings);
  const float mean_loss = trainer->step(job.training);
  if (loss != nullptr) *loss = mean_loss;
  std::vector<float> gradient = trainer->state().first_moment;
  for (float& value : gradient) value *= 2;
  return gradient;
}

TEST_P(Contract, AStepsGradientMatchesFloat64) {
  for (const Problem& problem : ragged_problems(GetParam().slow)) {
    SCOPED_TRACE(::testing::PrintToString(problem.widths));
    const Job job = make_job(problem);
    Doubles expected;
    const double expected_loss =
        reference_loss(job.shape, widen(job.parameters), job.training, &expected);
    float loss = 0;
    EXPECT_LT(largest_error(first_gradient(*backend, job, &loss), expected), 3e-6);
    EXPECT_NEAR(loss, expected_loss, 3e-6);
  }
}

TEST_P(Contract, AStepsGradientMatchesFiniteDifferences) {
  for (const Targets targets : {Targets::labels, Targets::probabilities, Targets::responses,
                                Targets::huber, Targets::quantiles}) {
    for (const bool weighted : {false, true}) {
      const Job job = make_job({{2, 9, 5, 3}, 35, 35, targets, 1, false, weighted});
      const TrainingSettings penalty{.l1 = 0, .l2 = weighted ? 0.3F : 0};
      const Doubles expected =
          central_differences(widen(job.parameters), 1e-7, [&](const Doubles& at) {
            return reference_loss(job.shape, at, job.training) +
                   reference_penalty(job.shape, at, penalty);
          });
      EXPECT_LT(largest_error(first_gradient(*backend, job, nullptr, penalty.l2), expected), 3e-6);
    }
  }
}

TEST_P(Contract, WholeNumberWeightsAreRepeatedRows) {
  for (const Targets targets :
       {Targets::probabilities, Targets::responses, Targets::huber, Targets::quantiles}) {
    Job weighted = make_job({{2, 9, 3}, 20, 100, targets, 1, false, true});
    std::vector<float> inputs;
    std::vector<float> responses;
    for (std::size_t sample = 0; sample < weighted.training.size; ++sample) {
      const DataView row = slice(weighted.shape, weighted.training, sample, 1);
      for (int copy = 0; copy < static_cast<int>(*row.weights); ++copy) {
        inputs.insert(inputs.end(), row.inputs, row.inputs + 2);
        responses.insert(responses.end(), row.targets, row.targets + weighted.shape.targets());
      }
    }
    Job repeated = weighted;
    repeated.training = {inputs.size() / 2, inputs.data(), nullptr, responses.data()};
    float losses[2] = {};
    EXPECT_LT(largest_error(first_gradient(*backend, weighted, &losses[0]),
                            widen(first_gradient(*backend, repeated, &losses[1]))),
              1e-6);
    EXPECT_NEAR(losses[0], losses[1], 1e-6);
    const std::vector<FitResult> fits = fit_all(*backend, {weighted, repeated});
    EXPECT_LT(largest_error(fits[0].parameters, widen(fits[1].parameters)), 1e-6);
  }
}

/// One small job for each setting that changes the arithmetic. Each ends with a short batch.
std::vector<Job> jobs_with_every_setting() {
  std::vector<Job> jobs(6, make_job({{2, 11, 7, 3}, 90, 40, Targets::labels, 2, true}));
  jobs[1].settings.optimizer = Optimizer::sgd;
  jobs[1].settings.learning_rate = 0.05F;
  jobs[2].settings.schedule = Schedule::cosine;
  jobs[3].settings.l1_on_biases = true;
  jobs[3].settings.l1 = 0.01F;
  jobs[4].settings.parameter_bound = 0.5F;
  jobs[5].settings.l1 = 0;
  jobs[5].settings.patience = 0;
  jobs.push_back(make_job({{3, 8, 2}, 30, 8, Targets::responses}));
  jobs.back().shape.output_bound = 0.7F;
  jobs.push_back(make_job({{2, 11, 7, 3}, 90, 40, Targets::labels, 2, true, true}));
  jobs.back().settings.l2 = 0.01F;
  jobs.back().settings.l1_on_biases = true;
  jobs.push_back(make_job({{3, 8, 2}, 30, 8, Targets::huber, 1, true}));
  jobs.back().settings.l1 = 0;
  jobs.back().settings.l2 = 0.1F;
  jobs.push_back(make_job({{3, 8, 6}, 30, 8, Targets::quantiles, 1, false, true}));
  jobs.push_back(make_job({{3, 8, 4}, 30, 128, Targets::probabilities}));
  return jobs;
}

TEST_P(Contract, TrainingMatchesFloat64UnderEverySetting) {
  const std::vector<Job> jobs = jobs_with_every_setting();
  const std::vector<FitResult> results = fit_all(*backend, jobs);
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    SCOPED_TRACE(index);
    const FitResult& result = results[index];
    const ReferenceFit expected = reference_fit(jobs[index]);
    EXPECT_LT(largest_error(result.parameters, expected.parameters), 2e-5);
    ASSERT_EQ(result.history.size(), 2U);
    for (int epoch = 0; epoch < 2; ++epoch) {
      EXPECT_NEAR(result.history[epoch].training, expected.training_losses[epoch], 1e-5);
      EXPECT_NEAR(result.history[epoch].validation, expected.validation_losses[epoch], 1e-5);
      EXPECT_NEAR(result.history[epoch].penalty, expected.penalties[epoch], 1e-5);
    }
    EXPECT_NEAR(result.training_loss,
                reference_loss(jobs[index].shape, expected.parameters, jobs[index].training), 1e-5);
    EXPECT_EQ(result.stop_reason, StopReason::max_epochs);
  }
}

TEST_P(Contract, EarlyStoppingRestoresTheKeptWeights) {
  Job job = make_job({{2, 12, 12, 2}, 24, 12});
  job.settings.learning_rate = 0.03F;  // So few samples are soon overfitted.
  job.settings.max_epochs = 100;
  job.settings.patience = 3;
  for (const Keep keep : {Keep::lowest_loss, Keep::last_gain}) {
    job.settings.keep = keep;
    const FitResult result = fit_one(*backend, job);
    EXPECT_EQ(result.stop_reason, StopReason::no_gain);
    ASSERT_LT(result.kept_epoch, std::ssize(result.history));
    EXPECT_EQ(result.validation_loss, result.history.at(result.kept_epoch - 1).validation);
    EXPECT_NEAR(reference_loss(job.shape, widen(result.parameters), job.validation),
                result.validation_loss, 1e-5);
  }
}

TEST_P(Contract, ATrainerTakesTheStepsOfAFit) {
  const Job job = make_job({{2, 11, 7, 3}, 90, 40, Targets::labels, 2, true});
  const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
  for (std::size_t step = 0; step < 6; ++step) {
    trainer->step(slice(job.shape, job.training, step % 3 * 40, 40));
  }
  const std::vector<float> outputs =
      predict_all(*trainer, job.shape, job.validation, Output::log_probabilities);
  const TrainerState state = trainer->state();
  EXPECT_EQ(state.steps, 6);
  EXPECT_LE(largest_error(state.parameters, widen(fit_one(*backend, job).parameters)),
            GetParam().baseline ? 1e-6 : 0);
  EXPECT_LT(
      largest_error(outputs, reference_outputs(job.shape, widen(state.parameters), job.validation)),
      1e-5);
}

TEST_P(Contract, PredictionMatchesFloat64) {
  for (const Problem& problem : ragged_problems(GetParam().slow)) {
    Job job = make_job(problem);
    if (job.shape.loss != Loss::cross_entropy) job.shape.output_bound = 0.7F;
    const auto predictor = backend->predictor(job.shape, job.parameters);
    for (const std::size_t count : {1, 2, 5, 6, 1000}) {
      SCOPED_TRACE(::testing::PrintToString(problem.widths) + " on " + std::to_string(count));
      const DataView data = slice(job.shape, job.training, 0, count);
      Doubles expected = reference_outputs(job.shape, widen(job.parameters), data);
      if (job.shape.loss == Loss::cross_entropy) {
        const auto logs = predict_all(*predictor, job.shape, data, Output::log_probabilities);
        EXPECT_LT(largest_error(logs, expected), 1e-5);
        for (double& value : expected) value = std::exp(value);
      }
      EXPECT_LT(largest_error(predict_all(*predictor, job.shape, data), expected), 1e-5);
    }
  }
}

TEST_P(OwnContract, OneSampleOfANarrowNetworkGivesTheBitsOfMany) {
  for (const Targets targets : {Targets::labels, Targets::huber, Targets::quantiles}) {
    for (const int width : {1, 8, 16, 17, 33, 63, 64, 65}) {
      const Job job = make_job({{70, width, width, 6}, 8, 8, targets, 1, width % 2 == 1});
      const auto predictor = backend->predictor(job.shape, job.parameters);
      std::vector<float> singly;
      for (std::size_t sample = 0; sample < 8; ++sample) {
        for (const float output :
             predict_all(*predictor, job.shape, slice(job.shape, job.training, sample, 1)))
          singly.push_back(output);
      }
      EXPECT_EQ(bits_of(singly), bits_of(predict_all(*predictor, job.shape, job.training)))
          << width;
    }
  }
}

TEST_P(OwnContract, APredictionDoesNotDependOnTheOtherSamples) {
  const Job job =
      make_job({{20, 7, GetParam().slow ? 140 : 260, 3}, 40, 40, Targets::labels, 1, true});
  const std::vector<float> all = predict_all(
      *make_backend("portable")->predictor(job.shape, job.parameters), job.shape, job.training);
  const auto predictor = backend->predictor(job.shape, job.parameters);
  for (const std::size_t count : {1, 2, 3, 4, 5, 9, 16, 23, 31}) {
    EXPECT_EQ(bits_of(predict_all(*predictor, job.shape, slice(job.shape, job.training, 7, count))),
              bits_of({&all[std::size_t{7} * 3], count * 3}));
  }
}

/// The same bits as the portable backend gives with no shortcut, under every choice of options.
void expect_portable_bits(const Subject& subject, const std::vector<Job>& jobs) {
  const std::vector<FitResult> expected =
      fit_all(*make_backend("portable", {.threads = 1, .skip_dead_units = false}), jobs);
  for (const BackendOptions& options : {BackendOptions{.threads = 2},
                                        {.threads = 1, .skip_dead_units = false},
                                        {.threads = 1, .defer_dormant_weights = false}}) {
    const std::vector<FitResult> results = fit_all(*subject.make(options), jobs);
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      EXPECT_TRUE(bits_of(results[index]) == bits_of(expected[index]))
          << "job " << index << ", skipping " << options.skip_dead_units << ", deferring "
          << options.defer_dormant_weights;
    }
  }
}

TEST_P(OwnContract, EverySettingGivesThePortableBits) {
  std::vector<Job> jobs = jobs_with_every_setting();
  for (Job& job : jobs) job.settings.reshuffle = true;
  jobs.back().validation = {};
  expect_portable_bits(GetParam(), jobs);
}

TEST_P(OwnContract, RaggedShapesGiveThePortableBits) {
  std::vector<Job> jobs;
  for (Problem problem : ragged_problems(GetParam().slow)) {
    problem.samples += 3;
    jobs.push_back(make_job(problem));
    jobs.back().settings.max_epochs = 1;
  }
  expect_portable_bits(GetParam(), jobs);
}

TEST_P(OwnContract, SettledDormantWeightsGiveThePortableBits) {
  // With this beta2 the second moments settle within 30 steps.
  Job job = make_job({{1, 13, 9, 2}, 80, 2, Targets::labels, 3, true});
  job.settings.beta2 = 0.5F;
  job.settings.learning_rate = 0.02F;
  job.settings.max_epochs = 3;
  job.parameters[job.shape.weight_offset(1) + 1] = 0;  // A dormant weight that must stay at 0.
  std::vector<Job> jobs{job};
  if (!GetParam().slow) {
    jobs.push_back(make_job({{1, 4, 4, 2}, 1100, 1, Targets::labels, 3, true}));  // A full backlog.
  }
  expect_portable_bits(GetParam(), jobs);
}

TEST_P(OwnContract, TrainingsThatOverflowGiveThePortableBits) {
  std::vector<Job> jobs;
  for (std::uint64_t seed = 0; seed < (GetParam().slow ? 8U : 96U); ++seed) {
    Job job = make_job({{2, 3, 5, 1, 4, 2},
                        8,
                        2,
                        seed % 3 == 0 ? Targets::responses : Targets::labels,
                        seed,
                        true});
    job.validation.size = 3;
    job.settings.max_epochs = 3;
    if (seed % 2 == 0) {  // Squared gradients underflow, and the steps grow enormous.
      job.settings.epsilon = 1e-37F;
      job.settings.l1 = 1e-21F;
    }
    job.settings.learning_rate = std::pow(10.0F, static_cast<float>(seed % 16 * 2));
    if (seed % 5 == 0) job.settings.optimizer = Optimizer::sgd;
    if (seed % 7 == 0) job.settings.parameter_bound = 1e25F;
    jobs.push_back(std::move(job));
  }
  // An infinite unit, and behind it a layer that is wholly dead.
  Job& hidden = jobs.emplace_back(make_job({{1, 1, 1, 1, 2}}));
  hidden.parameters = {0, 1e30F, 1e30F, 0, -1, 0, 1, -1, 0, 0};
  expect_portable_bits(GetParam(), jobs);

  const FitResult result = fit_one(*backend, hidden);
  EXPECT_EQ(result.stop_reason, StopReason::diverged);
  EXPECT_TRUE(
      std::ranges::all_of(result.parameters, [](float value) { return std::isnan(value); }));
  EXPECT_EQ(result.training_loss, kUnbounded);
}

TEST_P(OwnContract, ADormantWeightThatLandsOnZeroGivesThePortableBits) {
  // Without momentum, and with powers of two throughout, a dormant weight falls in exact steps of
  // 2^-6. It reaches 0 in the first epoch, which starts unsettled, or in the second.
  Job job = make_job({{1, 2, 2}, 20, 1, Targets::labels, 1, true});
  job.settings = {.learning_rate = 0x1p-6F,
                  .l1 = 0x1p-3F,
                  .beta1 = 0,
                  .beta2 = 0,
                  .epsilon = 0x1p-40F,
                  .batch_size = 1,
                  .max_epochs = 2,
                  .keep = Keep::last_epoch};
  const std::size_t dormant = job.shape.weight_offset(1) + 1;
  for (const float steps : {10.0F, 30.0F}) {
    job.parameters[dormant] = steps * 0x1p-6F;
    EXPECT_EQ(fit_one(*backend, job).parameters[dormant], 0);
    expect_portable_bits(GetParam(), {job});
  }
}

TEST_P(OwnContract, ADeadUnitWakesUp) {
  // Hidden unit 1 is relu(x - 3). The penalty on its bias lifts that, until it fires again.
  Job job = make_job({{1, 2, 2}, 64, 16});
  job.parameters = {0.5F, 1, 1, -3, 0.3F, 9, -0.2F, -8, 0, 0};
  job.settings.learning_rate = 0.1F;
  job.settings.l1_on_biases = true;
  const auto fires = [&](int epochs) {
    job.settings.max_epochs = epochs;
    const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
    for (int step = 0; step < 4 * epochs; ++step) {
      trainer->step(slice(job.shape, job.training, std::size_t{16} * (step % 4), 16));
    }
    // The penalty alone cannot raise a second moment above its own square.
    return trainer->state().second_moment[3] > job.settings.l1 * job.settings.l1;
  };
  EXPECT_FALSE(fires(5));
  EXPECT_TRUE(fires(10));
  expect_portable_bits(GetParam(), {job});
}

}  // namespace
}  // namespace mlpfleet::testing

#include <gmock/gmock.h>

#include <cmath>
#include <stdexcept>

#include "tests/backends/contract/subject.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/refusals.hpp"

namespace mlpfleet::testing {
namespace {

Job endless_job() {
  Job job = make_job({{1, 4, 2}});
  job.settings.max_epochs = kMaxEpochs;
  job.settings.patience = 0;
  return job;
}

TEST_P(Contract, AnEmptyFleetIsDone) { EXPECT_TRUE(fit_all(*backend, {}).empty()); }

TEST_P(Contract, ADivergingJobDisturbsNoOther) {
  const Job sound = make_job({{1, 6, 6, 2}});
  Job wild = sound;
  wild.settings.learning_rate = 1e30F;
  const std::vector<FitResult> results = fit_all(*backend, {sound, wild, sound});
  EXPECT_EQ(results[1].stop_reason, StopReason::diverged);
  EXPECT_EQ(results[1].kept_epoch, 0);
  EXPECT_EQ(results[0].stop_reason, StopReason::max_epochs);
  EXPECT_EQ(bits_of(results[2]), bits_of(results[0]));
}

TEST_P(Contract, AStopRequestEndsRunningJobsWithoutAResult) {
  struct Stopping : ListFleet {
    using ListFleet::ListFleet;
    void progress(const Job& /*job*/, int /*epochs_done*/) override { source.request_stop(); }
    std::stop_source source;
  } fleet({endless_job(), endless_job()});
  GetParam().make({.threads = 2})->fit(fleet, fleet.source.get_token());
  for (const FitResult& result : fleet.results) EXPECT_EQ(result.stop_reason, StopReason::running);
}

TEST_P(Contract, AFleetsExceptionEndsTheOthersAndIsRethrown) {
  struct Failing : ListFleet {
    using ListFleet::ListFleet;
    void finish(const Job& /*job*/, FitResult /*result*/) override { throw std::range_error(""); }
  } fleet({make_job({{1, 4, 2}}), endless_job()});
  EXPECT_THROW(GetParam().make({.threads = 2})->fit(fleet), std::range_error);
}

TEST_P(Contract, BadJobsAreRefusedWithTheCause) {
  const auto refuses = [&](Targets targets, const char* cause,
                           const std::function<void(Job&)>& spoil) {
    Job job = make_job({{2, 4, 3}, 100, 16, targets});
    spoil(job);
    EXPECT_REFUSED(fit_one(*backend, job), cause);
  };
  const auto set = [](const auto* at, auto value) { *const_cast<decltype(value)*>(at) = value; };
  using enum Targets;
  refuses(labels, "width must be from 1", [](Job& job) { job.shape.widths[1] = 0; });
  refuses(labels, "27 parameters, but 26", [](Job& job) { job.parameters.pop_back(); });
  refuses(labels, "initial parameter", [](Job& job) { job.parameters[3] = kUnbounded; });
  refuses(labels, "batch_size", [](Job& job) { job.settings.batch_size = 0; });
  refuses(labels, "learning_rate", [](Job& job) { job.settings.learning_rate = std::nanf(""); });
  refuses(labels, "training data is empty", [](Job& job) { job.training.size = 0; });
  refuses(labels, "null inputs", [](Job& job) { job.training.inputs = nullptr; });
  refuses(labels, "labels or targets", [](Job& job) { job.validation.labels = nullptr; });
  refuses(labels, "a regression needs targets", [](Job& job) { job.shape.loss = Loss::squared; });
  refuses(labels, "training sample 5: label 3", [&](Job& job) { set(job.training.labels + 5, 3); });
  refuses(labels, "training sample 40: input 1 is not finite",
          [&](Job& job) { set(job.training.inputs + 81, std::nanf("")); });
  refuses(probabilities, "validation sample 1: the probabilities sum to",
          [&](Job& job) { set(job.validation.targets + 3, 2.0F); });
  refuses(responses, "target 2 is not finite",
          [&](Job& job) { set(job.training.targets + 299, kUnbounded); });
}

TEST_P(Contract, BadStepsAndPredictionsAreRefusedWithTheCause) {
  const Job job = make_job({{2, 4, 3}, 40, 16, Targets::responses});
  const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
  std::vector<float> inputs(4);
  std::vector<float> outputs(6);
  EXPECT_REFUSED(trainer->step(job.training), "from 1 to 16, not 40");
  EXPECT_REFUSED(trainer->step({}), "not 0");
  EXPECT_REFUSED(trainer->predict({}, {}), "no samples");
  EXPECT_REFUSED(trainer->predict(inputs, inputs), "does not fit");
  EXPECT_REFUSED(trainer->predict(inputs, outputs, Output::log_probabilities), "classifier");
  inputs[3] = std::nanf("");
  EXPECT_REFUSED(trainer->predict(inputs, outputs), "sample 1: input 1");
  EXPECT_EQ(trainer->state().parameters, job.parameters);
}

TEST_P(OwnContract, BadOperationsAreRefusedWithTheCause) {
  float memory[6] = {};
  const ConstMatrix wide{memory, 2, 3, 3};
  const ConstMatrix tall{memory, 3, 2, 2};
  const Operations& operations = backend->operations();
  EXPECT_REFUSED(operations.run(DenseForward{}), "weights is null");
  EXPECT_REFUSED(operations.run(DenseForward{wide, memory, wide}), "inputs is 2 x 3");
  EXPECT_REFUSED(operations.run(DenseForward{wide, memory, tall, {memory, 2, 2, 1}}),
                 "outputs has a stride");
  EXPECT_REFUSED(operations.run(DenseBackward{wide, tall}), "output_gradient is null");
  EXPECT_REFUSED(operations.run(SoftmaxCrossEntropy{wide}), "labels or targets");
  EXPECT_REFUSED(operations.run(AdamUpdate{3, memory}), "null");
  EXPECT_REFUSED(operations.run(AdamUpdate{3, memory, memory, memory, memory}), "step_size");
}

}  // namespace
}  // namespace mlpfleet::testing

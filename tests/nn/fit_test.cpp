#include <cmath>

#include "nn/longest_first.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

Job job_on(const Halves& data, int width, int epochs) {
  const Network network = initialise({{2, width, 2}}, width);
  return {.shape = network.shape,
          .parameters = network.parameters,
          .training = data.view(),
          .settings = {.batch_size = 16, .max_epochs = epochs, .patience = 0}};
}

TEST(Fit, ServesTheLongestFirstAndEqualOnesInOrder) {
  struct EmptyJobs : nn::LongestFirst {
    using LongestFirst::LongestFirst;
    Job make_job(std::size_t /*index*/) override { return {}; }
    void finish(const Job& /*job*/, FitResult /*result*/) override {}
  } fleet({1, 5, 3, 5});
  std::vector<std::size_t> served;
  while (const auto job = fleet.next()) served.push_back(job->id);
  EXPECT_THAT(served, ElementsAre(1, 3, 2, 0));
  EXPECT_FALSE(fleet.next());
}

TEST(Fit, AFleetGivesEachJobItsOwnResultInOrder) {
  const Halves data(50);
  const std::vector jobs = {job_on(data, 3, 1), job_on(data, 20, 4), job_on(data, 9, 2)};
  const std::vector<FitResult> results = fit(cpu(), jobs);
  ASSERT_EQ(results.size(), jobs.size());
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    EXPECT_EQ(results[index].history.size(), jobs[index].settings.max_epochs);
    EXPECT_NE(results[index].parameters, jobs[index].parameters);
    EXPECT_EQ(results[index].parameters, fit(cpu(), jobs[index]).parameters);
  }
  EXPECT_TRUE(fit(cpu(), std::vector<Job>{}).empty());
}

TEST(Fit, AStoppedJobIsMarkedAsUnfinished) {
  const Halves data(50);
  const std::stop_source stop;
  stop.request_stop();
  const FitResult result = fit(cpu(), job_on(data, 3, 1000), stop.get_token());
  EXPECT_EQ(result.stop_reason, StopReason::running);
  EXPECT_TRUE(result.parameters.empty());
}

TEST(Fit, ChecksEveryJobBeforeItTrainsAny) {
  const Halves sound(50);
  Halves spoilt(50);
  spoilt.inputs[7] = NAN;
  EXPECT_REFUSED(fit(cpu(), {job_on(sound, 200, kMaxEpochs), job_on(sound, 200, kMaxEpochs),
                             job_on(spoilt, 3, 1)}),
                 "job 2: training sample 3: input 1 is not finite");
}

TEST(Fit, RefusesBadJobs) {
  Halves data(50);
  EXPECT_REFUSED(fit(cpu(), Job{}), "widths");
  Job job = job_on(data, 3, 1);
  job.parameters.pop_back();
  EXPECT_REFUSED(fit(cpu(), job), "parameters");
  data.labels[7] = 2;
  EXPECT_REFUSED(fit(cpu(), job_on(data, 3, 1)), "label");
}

}  // namespace
}  // namespace mlpfleet::test

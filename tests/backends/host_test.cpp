#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cfloat>

#include "backends/cpu/processor.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/reference.hpp"

namespace mlpfleet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Registry, AutoTakesAUsableBackendOfOurOwn) {
  const std::string chosen = make_backend()->name();
  std::string fastest;
  for (const BackendStatus& status : list_backends()) {
    if (status.usable && !status.baseline) fastest = status.name;
  }
  EXPECT_EQ(chosen, fastest);
}

TEST(Registry, NeverFallsBackQuietly) {
  EXPECT_THAT([] { make_backend("sse9"); }, ThrowsMessage<InvalidInput>(HasSubstr("'sse9'")));
  for (const BackendStatus& status : list_backends()) {
    if (status.usable) {
      EXPECT_EQ(make_backend(status.name)->name(), status.name);
    } else {
      EXPECT_THAT([&] { make_backend(status.name); },
                  ThrowsMessage<InvalidInput>(HasSubstr(status.detail)));
    }
  }
  EXPECT_THROW(make_backend("portable", {.threads = -1}), InvalidInput);
}

TEST(Threads, ALoneLargeNetworkSharesThemWithTheSameBits) {
  Job job = make_job({{40, 130, 101, 5}, 300, 140, Targets::labels, 1, true});
  job.settings.max_epochs = 1;
  const std::string name = backends::fastest_instruction_set().name;
  const auto alone = bits_of(fit_one(*make_backend(name, {.threads = 1}), job));
  for (const int threads : {2, 3}) {
    EXPECT_TRUE(bits_of(fit_one(*make_backend(name, {.threads = threads}), job)) == alone);
  }
}

TEST(Strips, ALargeLayerGivesTheGradientOfFloat64AndThePredictionsOfSmallBatches) {
  for (const bool dead_units : {false, true}) {
    Job job = make_job({{5, 330, 317, 3}, 299, 299, Targets::labels, 1, dead_units});
    job.settings.beta1 = job.settings.l1 = 0;  // The first moment is then the gradient.
    Doubles expected;
    reference_loss(job.shape, widen(job.parameters), job.training, &expected);
    for (const BackendStatus& status : list_backends()) {
      if (!status.usable || status.baseline || status.name == "portable") continue;
      const auto backend = make_backend(status.name, {.threads = dead_units ? 3 : 1});
      const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
      const std::vector<float> all = predict_all(*trainer, job.shape, job.training);
      EXPECT_EQ(bits_of(predict_all(*trainer, job.shape, slice(job.shape, job.training, 0, 100))),
                bits_of(std::span(all).first(300)));
      trainer->step(job.training);
      EXPECT_LT(largest_error(trainer->state().first_moment, expected), 3e-6) << status.name;
    }
  }
}

TEST(FloatingPointMode, TheCallersNeitherCountsNorChanges) {
  const auto backend = make_backend("portable", {.threads = 1});
  const Job job = make_job({{1, 5, 2}});
  const auto expected = bits_of(fit_one(*backend, job));
  std::fesetround(FE_UPWARD);
  const auto actual = bits_of(fit_one(*backend, job));
  const volatile float smallest = FLT_MIN;
  const volatile float denormal = smallest / 4;
  const volatile float rounded_up = 1 + smallest;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(actual, expected);
  EXPECT_GT(denormal, 0);
  EXPECT_GT(rounded_up, 1);
}

}  // namespace
}  // namespace mlpfleet::testing

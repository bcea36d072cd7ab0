// However the work is cut up, each path gives the CPU's bits.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "tests/backends/cuda/gpu_test.hpp"

namespace mlpfleet::testing {
namespace {

using std::chrono::milliseconds;

/// Shapes, losses, batch sizes and stopping rules that one launch has to serve together.
std::vector<Job> mixed_jobs() {
  std::vector<Job> jobs{thinning_job({1, 18, 18, 18, 2}, 300, 128),
                        thinning_job({2, 7, 5, 3}, 50, 16), thinning_job({12, 9, 4}, 140, 200),
                        make_job({{3, 6, 2}, 30, 8, Targets::responses}), make_job({{2, 2}, 9, 4})};
  jobs[1].settings.max_epochs = 30;
  jobs[1].settings.patience = 2;
  jobs[1].settings.keep = Keep::last_gain;
  jobs[1].settings.monitor_penalty = true;
  jobs[2].validation = jobs[2].training;
  jobs[2].settings.schedule = Schedule::cosine;
  jobs[3].validation = {};
  return jobs;
}

TEST_P(OnACard, TheFleetKernelGivesTheCpusBitsOnAnyGridAndLaunchLength) {
  const std::vector<Job> jobs = mixed_jobs();
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const auto& [blocks, length] : {std::pair{1, 1000}, {1, 0}, {2, 3}, {7, 7}}) {
    const Tuning tuning{
        .path = Path::fleet, .blocks = blocks, .launch_length = milliseconds(length)};
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, tuning), expected))
        << blocks << " blocks, " << length << " ms";
  }
}

TEST_P(OnACard, TheFleetKernelGivesTheCpusBitsInAnyQueueOrder) {
  std::vector<Job> jobs = mixed_jobs();
  std::mt19937 random(3);
  for (int round = 0; round < 2; ++round) {
    std::shuffle(jobs.begin(), jobs.end(), random);
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::fleet, .blocks = 1}, {.threads = 3}),
                               cpu_results(jobs)));
  }
}

TEST_P(OnACard, TheLargestThesisNetworkGivesTheCpusBitsInEachSharedMemoryPlan) {
  std::vector<int> widths(17, 62);
  widths.front() = 1;
  widths.back() = 2;
  std::vector<Job> jobs{thinning_job(widths, 256, 128)};
  jobs[0].settings.max_epochs = 1;
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const int kib : {64, 99, 227}) {
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::fleet, .shared_kib = kib}), expected))
        << kib << " KiB";
  }
}

TEST_P(OnACard, TheFleetKernelGivesTheCpusBitsInAnyArena) {
  // From nothing on chip, through two slots and rings that wrap, to rounds of several layers.
  const std::vector<Job> jobs{waking_job({2, 12, 9, 14, 11, 13, 10, 3}, 40)};
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const int kib : {5, 9, 14, 18, 22, 26, 34, 42, 60}) {
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::fleet, .shared_kib = kib}), expected))
        << kib << " KiB";
  }
}

TEST_P(OnACard, AUnitWakesWithTheCpusBitsWhereverTheJobPauses) {
  const std::vector<Job> jobs{waking_job({2, 12, 9, 3}, 8)};
  const std::vector<FitResult> expected = cpu_results(jobs);
  // An emulated launch takes a step in each millisecond.
  for (const int length : {0, 3, 5, 6, 7, 1000}) {
    for (const int blocks : {1, 2, 4}) {
      const Tuning tuning{.path = Path::fleet,
                          .blocks_per_multiprocessor = blocks,
                          .launch_length = milliseconds(length)};
      EXPECT_TRUE(have_same_bits(fit_tuned(jobs, tuning), expected))
          << length << " ms, " << blocks << " blocks";
    }
  }
}

TEST_P(OnACard, ValidationTakesMoreSamplesAtOnceThanItsInputsHaveRoomFor) {
  std::vector<Job> jobs{make_job({{90, 3, 2}, 256, 16})};
  jobs[0].validation = jobs[0].training;
  jobs[0].settings.max_epochs = 1;
  EXPECT_TRUE(
      have_same_bits(fit_tuned(jobs, {.path = Path::fleet, .shared_kib = 24}), cpu_results(jobs)));
}

TEST_P(OnACard, LongEpochsAndLargeBatchesGiveTheCpusBits) {
  std::vector<Job> jobs{thinning_job({1, 4, 2}, 270, 1),       // More steps than a backlog holds.
                        thinning_job({2, 9, 8, 2}, 600, 530),  // Three blocks of samples.
                        thinning_job({3, 100, 70, 2}, 60, 40), thinning_job({160, 256, 2}, 16, 8)};
  jobs[0].settings.beta2 = 0.5F;
  jobs[1].validation = slice(jobs[1].shape, jobs[1].training, 0, 400);
  for (Job& job : jobs) job.settings.max_epochs = 1;
  const Tuning tuning{.path = Path::fleet, .launch_length = milliseconds(1000)};
  EXPECT_TRUE(have_same_bits(fit_tuned(jobs, tuning), cpu_results(jobs)));
}

TEST_P(OnACard, RandomNetworksAndPlansGiveTheCpusBits) {
  std::mt19937 random(1);
  const auto from = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int round = 0; round < 24; ++round) {
    std::vector<int> widths(from(2, from(0, 3) == 0 ? 14 : 6));
    for (int& width : widths) width = from(2, from(0, 3) == 0 ? 80 : 20);
    const int batch_size = from(1, from(0, 3) == 0 ? 300 : 60);
    const std::vector<Job> jobs{round % 3 == 0
                                    ? waking_job(widths, batch_size)
                                    : thinning_job(widths, from(1, 3 * batch_size), batch_size)};
    const int blocks = 1 << from(0, 2);
    const Tuning tuning{.path = round % 4 == 1 ? Path::wide : Path::fleet,
                        .shared_kib = from(12 * blocks, 120),
                        .blocks_per_multiprocessor = blocks,
                        .launch_length = milliseconds(from(0, 9))};
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, tuning), cpu_results(jobs))) << "round " << round;
  }
}

TEST_P(OnACard, TheWidePathGivesTheCpusBitsWithEachTile) {
  // Whole and ragged tiles, aligned and odd rows, and one and two blocks of samples.
  std::vector<Job> jobs{thinning_job({3, 132, 129, 5}, 150, 130),
                        thinning_job({64, 64, 2}, 260, 260), thinning_job({128, 128, 2}, 128, 128)};
  for (Job& job : jobs) {
    job.settings.max_epochs = 1;
    job.settings.l1_on_biases = job.shape.inputs() == 3;
  }
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const int rows : {8, 32, 64, 128}) {
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::wide, .tile_rows = rows}), expected))
        << "tiles of " << rows << " rows";
  }
}

TEST_P(OnACard, AdamsShortcutGivesTheCpusBitsForSecondMomentsOfEverySize) {
  Job job = make_job({{512, 256, 2}, 1, 1});
  const std::vector<float> zeros(job.parameters.size());
  // Inputs of 0 give no gradient, so the moments stay near these.
  const DataView batch{1, zeros.data(), job.training.labels};
  TrainerState state{zeros, random_floats(zeros.size(), 1), random_floats(zeros.size(), 2, 0.5F),
                     1};
  for (std::size_t at = 0; at < zeros.size(); ++at) {
    state.second_moment[at] =
        std::ldexp(1 + state.second_moment[at], static_cast<int>(at / 4 % 240) - 120);
  }
  for (const float epsilon : {1e-20F, 1e-7F, 0.3F}) {
    job.settings.epsilon = epsilon;
    const auto after_a_step = [&](const Backend& any) {
      const auto trainer = any.trainer(job.shape, zeros, job.settings);
      trainer->set_state(state);
      trainer->step(batch);
      return bits_of(trainer->state().parameters);
    };
    EXPECT_TRUE(after_a_step(*backend) == after_a_step(*make_backend("portable"))) << epsilon;
  }
}

TEST_P(OnACard, MembersLeaveAGroupAsTheyFinish) {
  std::vector<Job> jobs;
  for (const int epochs : {1, 3, 2, 3}) {
    jobs.push_back(make_job({{2, 6, 2}, 50, 16, Targets::labels, jobs.size() + 1}));
    jobs.back().settings.max_epochs = epochs;
    jobs.back().settings.learning_rate *= static_cast<float>(jobs.size());
    jobs.back().settings.keep = Keep::last_gain;
  }
  const std::vector<FitResult> expected = cpu_results(jobs);
  EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::wide}), expected));
}

TEST_P(OnACard, ALayer4096WideTakesTheWidePath) {
  std::vector<Job> jobs{make_job({{2, 4096, 2}, 8, 8}), make_job({{2, 5, 2}})};
  jobs[0].settings.max_epochs = 1;
  jobs[0].validation = {};
  EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {}), cpu_results(jobs)));
}

TEST_P(OnACard, APredictionSpansChunks) {
  const Job job = make_job({{2, 3, 2}, 8200});
  const auto on = [&](const Backend& any) {
    return bits_of(predict_all(*any.predictor(job.shape, job.parameters), job.shape, job.training));
  };
  EXPECT_TRUE(on(*backend) == on(*make_backend("portable")));
}

TEST_P(OnACard, HasAPeak) { EXPECT_GT(backend->measure_peak(), 0); }

TEST_P(OnACard, OperationsRefuseTheHostsBuffers) {
  float values[4] = {};
  EXPECT_THROW(backend->operations().run(AdamUpdate{1, values, values + 1, values + 2, values + 3}),
               InvalidInput);
}

TEST_P(OnACard, ALabelThatIsNoClassGivesNaN) {
  const auto floats = GetParam().allocate(10 * sizeof(float), Guard::after);
  const auto integers = GetParam().allocate(2 * sizeof(std::int32_t), Guard::after);
  auto* const logits = static_cast<float*>(floats.get());
  auto* const labels = static_cast<std::int32_t*>(integers.get());
  float* const losses = logits + 8;
  std::fill_n(logits, 10, 0.0F);
  labels[0] = 1;
  labels[1] = 2;
  backend->operations().run(
      SoftmaxCrossEntropy{{logits, 2, 2, 2}, labels, {}, losses, {logits + 4, 2, 2, 2}});
  GetParam().synchronise();
  EXPECT_FLOAT_EQ(losses[0], std::log(2.0F));
  EXPECT_TRUE(std::isnan(losses[1]));
}

}  // namespace
}  // namespace mlpfleet::testing

// What only an emulated card can show: other machines, failures, and planted bugs.

#include <gmock/gmock.h>

#include <cstdlib>
#include <stdexcept>

#include "backends/cuda/card.hpp"
#include "backends/cuda/fleet_queue.hpp"
#include "tests/backends/cuda/gpu_test.hpp"
#include "tests/backends/cuda/shim/shim.hpp"

namespace mlpfleet::testing {

std::vector<Subject> subjects() {
  return gpu_subjects({.name = "emulated",
                       .slow = MLPFLEET_IS_SANITIZED != 0,
                       .allocate = shim::allocate,
                       .synchronise = cudaDeviceSynchronize});
}

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class EmulatedCard : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(observed.bytes_in_use, 0U);
    settings = {};
  }

  /// Opens the cards, so that what is observed next is not their self-test.
  static void open(const std::vector<int>& devices = {}) {
    make_backend("cuda", {.devices = devices});
    shim::observed() = {};
  }

  static std::vector<Job> small_jobs(int count) {
    std::vector<Job> jobs;
    for (int seed = 1; seed <= count; ++seed) {
      jobs.push_back(make_job({{2, 5, 2}, 20, 10, Targets::labels, static_cast<unsigned>(seed)}));
      jobs.back().settings.max_epochs = 1;
    }
    return jobs;
  }

  shim::Settings& settings = shim::settings();
  shim::Observed& observed = shim::observed();
};

/// In 26 KiB, this network's levels wrap around the ring. It pauses once.
const Tuning kWrappingRing{
    .path = Path::fleet, .shared_kib = 26, .launch_length = std::chrono::milliseconds(8)};
std::vector<Job> wrapping_jobs() { return {waking_job({2, 12, 9, 14, 11, 13, 10, 3}, 40)}; }

TEST_F(EmulatedCard, EveryOrderOfThreadsGivesTheCpusBits) {
  const std::vector<Job> jobs = wrapping_jobs();
  for (const auto order : {shim::Order::forward, shim::Order::reversed, shim::Order::shuffled}) {
    settings.order = order;
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, kWrappingRing), cpu_results(jobs)));
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = Path::wide}), cpu_results(jobs)));
  }
  EXPECT_GT(observed.asynchronous_copies, 0);
  EXPECT_GT(observed.graph_launches, 0);
}

TEST_F(EmulatedCard, AScoringPassMayGrowWithinABlockOfSamples) {
  // The job resumes with all its units, and so with little room. Its first review makes more.
  const std::vector<Job> jobs{thinning_job({6, 16, 4}, 528, 255)};
  const Tuning tuning{
      .path = Path::fleet, .shared_kib = 59, .blocks_per_multiprocessor = 4, .launch_length = {}};
  for (const auto order : {shim::Order::forward, shim::Order::reversed}) {
    settings.order = order;
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, tuning), cpu_results(jobs)));
  }
}

TEST_F(EmulatedCard, APlanUsesTheCardsSharedMemory) {
  std::vector<Job> jobs{make_job({{1, 62, 62, 62, 62, 62, 62, 62, 2}, 1, 1})};
  jobs[0].settings.max_epochs = 1;
  jobs[0].validation = {};
  for (const int kib : {64, 99, 227}) {
    settings.devices = {{.multiprocessors = 1, .shared_kib = kib}};
    open();
    fit_tuned(jobs, {.path = Path::fleet});
    EXPECT_EQ(observed.most_shared_bytes, kib * 1024U);
  }
}

TEST_F(EmulatedCard, SmallNetworksShareAMultiprocessorIfThereAreEnough) {
  settings.devices = {{.multiprocessors = 1}};
  const auto shared_kib_for = [&](const std::vector<Job>& jobs) {
    const backends::gpu::Card card(0);
    backends::gpu::FleetQueue queue(card, {}, static_cast<int>(jobs.size()));
    for (const Job& job : jobs)
      queue.add({std::make_shared<backends::gpu::ResidentJob>(card, job, BackendOptions{})});
    observed.most_shared_bytes = 0;
    queue.advance(false, [](const Job&, int) {});
    return observed.most_shared_bytes / 1024;
  };
  std::vector<Job> jobs = small_jobs(3);
  EXPECT_EQ(shared_kib_for(small_jobs(1)), 227U);
  EXPECT_EQ(shared_kib_for(small_jobs(2)), 113U);
  EXPECT_EQ(shared_kib_for(jobs), 56U);
  jobs[1] = make_job({{2, 64, 64, 2}, 128, 128});
  EXPECT_EQ(shared_kib_for(jobs), 227U);
}

TEST_F(EmulatedCard, AutoLeavesAFewSmallNetworksToTheCpu) {
  const auto backend = make_backend("auto", {.threads = 1});
  const auto uses_the_card = [&](const std::vector<Job>& jobs) {
    observed.launches = {0};
    EXPECT_TRUE(have_same_bits(fit_all(*backend, jobs), cpu_results(jobs)));
    return observed.launches[0] > 0;
  };
  const Job small = make_job({{12, 40, 2}, 32, 32});
  EXPECT_FALSE(uses_the_card({small, small}));
  EXPECT_TRUE(uses_the_card({small, small, small}));
  EXPECT_TRUE(uses_the_card({small, make_job({{64, 64, 2}, 32, 32})}));
}

TEST_F(EmulatedCard, AGroupUploadsNothingBetweenItsSteps) {
  const auto uploads_for = [&](int batch_size) {
    const auto backend = backends::gpu::make_cuda_backend({.threads = 1}, {.path = Path::wide});
    observed.uploads = 0;
    fit_one(*backend, make_job({{2, 5, 2}, 32, batch_size}));
    return observed.uploads;
  };
  EXPECT_GT(uploads_for(32), 0);
  EXPECT_EQ(uploads_for(2), uploads_for(32));
}

TEST_F(EmulatedCard, AutoTakesTheFirstUsableCard) {
  settings.devices = {{.name = "old", .has_code = false}, {.name = "new"}};
  const auto backend = make_backend("auto");
  EXPECT_EQ(backend->name(), "cuda");
  EXPECT_THAT(backend->description(), HasSubstr("CUDA device 1 (new)"));
}

TEST_F(EmulatedCard, WhatKeepsACardFromUseIsSaid) {
  const auto is_said = [&](const shim::Settings& machine, const char* cause) {
    settings = machine;
    EXPECT_THAT([] { make_backend("cuda"); }, ThrowsMessage<InvalidInput>(HasSubstr(cause)));
    const auto fallback = make_backend("auto");
    EXPECT_NE(fallback->name(), "cuda");
    EXPECT_THAT(fallback->description(), HasSubstr(cause));
  };
  is_said({.driver_version = 0}, "no NVIDIA driver");
  is_said({.driver_version = 11080}, "supports CUDA 11.8, and this build needs 12.0");
  is_said({.devices = {}}, "no CUDA-capable device");
  is_said({.devices = {{.has_code = false}}}, "-DCMAKE_CUDA_ARCHITECTURES=86");
  is_said({.devices = {{.generation = 6}}}, "is too old");
  is_said({.devices = {{.name = "faulty"}}, .rounds_towards_zero = true},
          "CUDA device 0 (faulty) failed its self-test");
}

TEST_F(EmulatedCard, AForkedProcessLeavesItsParentsCardAlone) {
  const auto backend = make_backend("cuda");
  const auto in_the_child = [&] {
    if (make_backend("auto")->name() == "cuda") return;
    try {
      fit_all(*backend, small_jobs(1));
    } catch (const std::runtime_error& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(0);
    }
  };
  EXPECT_EXIT(in_the_child(), ::testing::ExitedWithCode(0), "does not survive fork");
}

TEST_F(EmulatedCard, AnUploadFromMemoryThatChangesIsCaught) {
  const auto careless = [] {
    const backends::gpu::Card card(0);
    backends::gpu::DeviceArena arena(&card);
    int value = 1;
    card.transfers().start_upload(arena.make<int>(1), &value);
    value = 2;
    card.transfers().wait();
  };
  EXPECT_DEATH(careless(), "the source of an upload changed");
}

TEST_F(EmulatedCard, BadChoicesAreRefusedWithTheCause) {
  const auto refuses = [](const std::vector<int>& devices, const char* cause) {
    EXPECT_THAT([&] { make_backend("auto", {.devices = devices}); },
                ThrowsMessage<InvalidInput>(HasSubstr(cause)));
  };
  refuses({1}, "no CUDA device 1");
  refuses({0, 0}, "named twice");
  setenv("MLPFLEET_CUDA_SHARED_KIB", "64k", 1);
  refuses({0}, "MLPFLEET_CUDA_SHARED_KIB");
  setenv("MLPFLEET_CUDA_SHARED_KIB", "64", 1);
  EXPECT_THAT(make_backend("cuda")->description(), HasSubstr("64 KiB"));
  unsetenv("MLPFLEET_CUDA_SHARED_KIB");
}

TEST_F(EmulatedCard, SeveralCardsShareAFleet) {
  settings.devices = {{}, {}, {.multiprocessors = 1, .shared_kib = 64}};
  const std::vector<Job> jobs = small_jobs(12);
  for (const Path path : {Path::fleet, Path::wide}) {
    open({2, 1});
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = path}, {.threads = 2, .devices = {2, 1}}),
                               cpu_results(jobs)));
    EXPECT_THAT(observed.launches, ::testing::ElementsAre(0, ::testing::Gt(0), ::testing::Gt(0)));
  }
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);
}

TEST_F(EmulatedCard, AFleetTooLargeForTheCardRunsInWaves) {
  open();
  settings.devices[0].memory = 50 << 10;  // Two or three of these jobs.
  const std::vector<Job> jobs = small_jobs(8);
  for (const Path path : {Path::fleet, Path::wide}) {
    EXPECT_TRUE(have_same_bits(fit_tuned(jobs, {.path = path}), cpu_results(jobs)));
  }
  EXPECT_THAT(
      [] { fit_tuned({make_job({{2, 5, 2}, 100'000})}, {}); },
      ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("device 0"), HasSubstr("needs 2 MiB"))));
}

TEST_F(EmulatedCard, AFailureAtAnyCallNamesTheDeviceAndKeepsFinishedResults) {
  const std::vector<Job> jobs = small_jobs(2);
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const Path path : {Path::fleet, Path::wide}) {
    const auto backend = backends::gpu::make_cuda_backend({.threads = 1}, {.path = path});
    int failures = 0;
    for (int calls = 1; calls == 1 || settings.calls_until_failure == 0; calls += 7) {
      settings.calls_until_failure = calls;
      ListFleet fleet(jobs);
      try {
        backend->fit(fleet);
      } catch (const std::runtime_error& error) {
        ++failures;
        EXPECT_THAT(error.what(), AllOf(HasSubstr("CUDA device 0"), HasSubstr("launch failure")));
      }
      for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (fleet.results[index].stop_reason == StopReason::running) continue;
        EXPECT_EQ(bits_of(fleet.results[index]), bits_of(expected[index]));
      }
    }
    settings.calls_until_failure = -1;
    EXPECT_GT(failures, 5);
  }
}

TEST_F(EmulatedCard, ATrainerTakesItsTurnOnTheCallersStream) {
  const Job job = make_job({{1, 5, 2}, 1, 1});
  const auto backend = backends::gpu::make_cuda_backend({.threads = 1}, {});
  const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
  std::vector<float> expected(2);
  trainer->forward(std::vector{0.5F}, expected);

  const auto memory = shim::allocate(3 * sizeof(float), Guard::after);
  const std::span input(static_cast<float*>(memory.get()), 1);
  const std::span outputs(input.data() + 1, 2);
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  std::vector<float> seen;
  outputs[0] = 7;
  shim::enqueue(stream, [&] { input[0] = 0.5F; });
  trainer->forward(input, outputs, stream);
  shim::enqueue(stream, [&] { seen.assign(outputs.begin(), outputs.end()); });
  EXPECT_EQ(outputs[0], 7);  // The call did not wait.
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  EXPECT_EQ(seen, expected);
  EXPECT_THROW(trainer->predict(input, expected), InvalidInput);
}

TEST_F(EmulatedCard, ASpoiltCaptureLosesNoStep) {
  const std::vector<Job> jobs{make_job({{2, 5, 2}, 48, 8})};
  const auto backend = backends::gpu::make_cuda_backend({.threads = 1}, {.path = Path::wide});
  settings.spoilt_captures = 2;
  EXPECT_TRUE(have_same_bits(fit_all(*backend, jobs), cpu_results(jobs)));
  EXPECT_EQ(settings.spoilt_captures, 0);
}

TEST_F(EmulatedCard, ScoringInsideAFleetLeavesTheCardAlone) {
  struct Scoring : ListFleet {
    using ListFleet::ListFleet;
    void finish(const Job& job, FitResult result) override {
      const int launches = shim::observed().launches[0];
      predictions =
          predict_all(*backend->predictor(job.shape, result.parameters), job.shape, job.validation);
      EXPECT_EQ(shim::observed().launches[0], launches);
      ListFleet::finish(job, std::move(result));
    }
    std::unique_ptr<Backend> backend = make_backend("cuda");
    std::vector<float> predictions;
  } fleet(small_jobs(1));
  fleet.backend->fit(fleet);
  const Job job = small_jobs(1)[0];
  const auto on_card = fleet.backend->predictor(job.shape, fleet.results[0].parameters);
  EXPECT_EQ(bits_of(predict_all(*on_card, job.shape, job.validation)), bits_of(fleet.predictions));
}

// Bugs planted in the real kernels. Each must crash the emulation or change the bits.

class PlantedBugDeathTest : public EmulatedCard {
  // Each death gets a new process, since the backend refuses to work after a fork.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

void abort_unless_sound(const std::vector<Job>& jobs, const Tuning& tuning) {
  const std::vector<FitResult> expected = cpu_results(jobs);
  for (const auto order : {shim::Order::forward, shim::Order::reversed}) {
    shim::settings().order = order;
    if (!have_same_bits(fit_tuned(jobs, tuning), expected)) std::abort();
  }
}

TEST_F(PlantedBugDeathTest, EachMissingBarrierIsCaught) {
  const auto run_each_plan = [] {
    for (const Tuning& tuning : {kWrappingRing, Tuning{.path = Path::wide}}) {
      abort_unless_sound(wrapping_jobs(), tuning);
    }
    // Only the second layer's proof can fail here.
    std::vector<Job> jobs{waking_job({1, 1, 12, 3}, 8)};
    jobs[0].parameters[0] = 0.5F;
    abort_unless_sound(jobs, {.path = Path::fleet});
  };
  open();
  run_each_plan();
  EXPECT_GE(observed.barriers.size(), 15U);
  for (const std::string& barrier : std::vector(observed.barriers)) {
    settings.dropped_barrier = barrier;
    EXPECT_DEATH(run_each_plan(), "") << barrier;
    settings.dropped_barrier.clear();
  }
}

TEST_F(PlantedBugDeathTest, AnOverrunOfSharedOrGlobalMemoryIsCaught) {
  open();
  settings.shared_shortfall = 1024;
  EXPECT_DEATH(abort_unless_sound(wrapping_jobs(), kWrappingRing), "");
  settings.shared_shortfall = 32;
  EXPECT_DEATH(abort_unless_sound(wrapping_jobs(), {.path = Path::wide, .tile_rows = 128}), "");
  settings.shared_shortfall = 0;

  const auto memory = shim::allocate(3 * sizeof(float), Guard::after);
  auto* const values = static_cast<float*>(memory.get());
  const auto update = [&](std::size_t size) {
    make_backend("cuda")->operations().run(
        AdamUpdate{size, values, values, values, values, {0.1F}});
    cudaDeviceSynchronize();
  };
  update(3);
  EXPECT_DEATH(update(4), "");
}

TEST_F(PlantedBugDeathTest, ThreadsThatLeaveALoopApartAreCaught) {
  const auto run = [](void (*kernel)()) { shim::run_grid({1, 64, 0}, kernel); };
  EXPECT_DEATH(run([] {
                 for (unsigned round = 0; round <= threadIdx.x / 32; ++round) __syncthreads();
               }),
               "threads of a block have parted");
  EXPECT_DEATH(run([] {
                 if (threadIdx.x != 5) __syncwarp();
               }),
               "lanes of a warp have parted");
}

TEST_F(EmulatedCard, SharedMemoryOver48KiBNeedsAnOptIn) {
  EXPECT_EQ(shim::launch({1, 32, 49 << 10}, nullptr, [] {}), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace mlpfleet::testing

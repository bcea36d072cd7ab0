#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <cfenv>
#include <cfloat>
#include <filesystem>
#include <fstream>
#include <map>

#include "backends/cpu/instruction_sets.hpp"
#include "backends/host/resources.hpp"
#include "tests/support/problems.hpp"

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

using Files = std::map<std::string, std::string>;

auto on_a_system_with(const Files& files, const auto& measure) {
  namespace fs = std::filesystem;
  const fs::path root = fs::path(::testing::TempDir()) / ("cgroup" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const auto measured = measure(root);
  fs::remove_all(root);
  return measured;
}

std::optional<int> quota_with(const Files& files) {
  return on_a_system_with(files, backends::cpu_quota);
}

TEST(Memory, ControlGroupsAndSlurmLimitIt) {
  const auto with = [](const Files& files) {
    return on_a_system_with(files, backends::usable_memory);
  };
  EXPECT_EQ(with({{"proc/self/cgroup", "0::/job/step"},
                  {"sys/fs/cgroup/job/step/memory.max", "max"},
                  {"sys/fs/cgroup/job/memory.max", "5000000"}}),
            5'000'000);
  const Files version_1 = {{"proc/self/cgroup", "7:memory:/job"},
                           {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9000000"}};
  EXPECT_EQ(with(version_1), 9'000'000);
  setenv("SLURM_MEM_PER_NODE", "2", 1);
  EXPECT_EQ(with(version_1), 2 << 20);
  unsetenv("SLURM_MEM_PER_NODE");
}

TEST(Threads, TheDefaultRespectsOpenMpsVariable) {
  setenv("OMP_NUM_THREADS", "1,4", 1);
  EXPECT_EQ(default_threads(), 1);
  unsetenv("OMP_NUM_THREADS");
}

TEST(Threads, TheTightestQuotaAboveOurGroupCounts) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/a/b"},
                        {"sys/fs/cgroup/a/b/cpu.max", "max 100000"},
                        {"sys/fs/cgroup/a/cpu.max", "250000 100000"},
                        {"sys/fs/cgroup/cpu.max", "800000 100000"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/hidden"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            1);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "4:cpu:/"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

TEST(Threads, TheDefaultRespectsAffinity) {
  cpu_set_t all;
  cpu_set_t one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(default_threads(), 1);
  sched_setaffinity(0, sizeof all, &all);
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

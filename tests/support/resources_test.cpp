#include "support/resources.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "support/files.hpp"

namespace mlpfleet::support {
namespace {

using Files = std::map<std::string, std::string>;

auto on_a_system_with(const Files& files, const auto& measure) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const fs::path& root = folder.path();
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  return measure(root);
}

std::optional<int> quota_with(const Files& files) { return on_a_system_with(files, cpu_quota); }

TEST(Memory, ControlGroupsAndSlurmLimitIt) {
  const auto with = [](const Files& files) { return on_a_system_with(files, usable_memory); };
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
  EXPECT_EQ(usable_cores(), 1);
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
  EXPECT_EQ(usable_cores(), 1);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace
}  // namespace mlpfleet::support

#include "support/resources.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "support/process.hpp"

namespace mlpfleet::support {
namespace {

namespace fs = std::filesystem;

/// The folders of our control group and of all above it, any of which may hold a limit. A container
/// sees its own group as the topmost.
std::vector<fs::path> control_groups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;  // Empty in version 2.
  std::string path;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (listed ? controller : "");
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      groups.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return groups;
}

int cores_in_affinity() {
  cpu_set_t cores[kMaxThreads / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof cores, cores) == 0) return CPU_COUNT_S(sizeof cores, cores);
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

// For no limit, version 2 writes "max", which reads as 0, and version 1 writes -1 or a huge number.

std::optional<int> cpu_quota(const fs::path& root) {
  std::optional<int> tightest;
  for (const fs::path& group : control_groups(root, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    tightest = static_cast<int>(
        std::min<double>(std::ceil(quota / period), tightest.value_or(kMaxThreads)));
  }
  return tightest;
}

std::size_t usable_memory(const fs::path& root) {
  double least = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const auto limit_to = [&](double bytes) { least = bytes > 0 ? std::min(least, bytes) : least; };
  for (const fs::path& group : control_groups(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      double bytes = 0;
      std::ifstream(group / name) >> bytes;
      limit_to(bytes);
    }
  }
  // Slurm may enforce these without control groups.
  constexpr double kMebibyte = 1 << 20;
  limit_to(kMebibyte * number_in_environment("SLURM_MEM_PER_NODE"));
  limit_to(kMebibyte * number_in_environment("SLURM_MEM_PER_CPU") *
           number_in_environment("SLURM_CPUS_ON_NODE"));
  return static_cast<std::size_t>(least);
}

int usable_cores() {
  long threads = std::min(cores_in_affinity(), cpu_quota().value_or(kMaxThreads));
  // Pools of processes, such as joblib's, share out the cores through this variable.
  if (const long asked = number_in_environment("OMP_NUM_THREADS"); asked > 0) {
    threads = std::min(threads, asked);
  }
  return static_cast<int>(std::max(threads, 1L));
}

}  // namespace mlpfleet::support

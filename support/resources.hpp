#pragma once

// What the system, a container or a scheduler lets this process use.

#include <cstddef>
#include <filesystem>
#include <optional>

namespace mlpfleet::support {

inline constexpr int kMaxThreads = 4096;

/// The cores that control groups (version 1 or 2) grant this process, rounded up; nothing if they
/// set no limit. `root` is the file system's root.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// In bytes: the machine's memory, or less if control groups or Slurm grant less.
std::size_t usable_memory(const std::filesystem::path& root = "/");

/// Those of its affinity, or fewer if its quota or OMP_NUM_THREADS says so.
int usable_cores();

}  // namespace mlpfleet::support

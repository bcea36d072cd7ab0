#pragma once

// What the system, a container or a scheduler lets this process use.

#include <cstddef>
#include <filesystem>
#include <optional>

namespace mlpfleet::backends {

inline constexpr int kMaxThreads = 4096;

/// The cores that control groups (version 1 or 2) grant this process, rounded up; nothing if they
/// set no limit. `root` is the file system's root.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// In bytes: the machine's memory, or less if control groups or Slurm grant less.
std::size_t usable_memory(const std::filesystem::path& root = "/");

/// Whether NVIDIA's driver is installed, whatever this build can do with it.
bool has_gpu_driver();

}  // namespace mlpfleet::backends

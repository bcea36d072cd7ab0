#pragma once

#include <chrono>
#include <cstdint>

namespace mlpfleet::backends::gpu {

enum class Path : std::uint8_t {
  automatic,
  fleet,  ///< For every job that the fleet kernel can hold.
  wide,
};

/// Choices that change no result. Tests and benchmarks force them; 0 leaves one to the backend.
struct Tuning {
  Path path = Path::automatic;
  int shared_kib = 0;  ///< Plan as if a block could have no more shared memory than this.
  int blocks = 0;      ///< The most in a launch of the fleet kernel.
  int blocks_per_multiprocessor = 0;  ///< Of the fleet kernel: 1, 2 or 4.
  int tile_rows = 0;                  ///< Of the wide path's products: 8, 32, 64 or 128.
  /// Short enough for display watchdogs, progress and Ctrl-C.
  std::chrono::nanoseconds launch_length = std::chrono::milliseconds(100);

  bool shares_with_cpu = false;  ///< Whether work too small for a card goes to the CPU.

  /// Reads MLPFLEET_CUDA_PATH and MLPFLEET_CUDA_SHARED_KIB.
  static Tuning from_environment();
};

}  // namespace mlpfleet::backends::gpu

#pragma once

// An emulated card, on which the tests run the real source of the kernels and of the host code. It
// behaves as badly as CUDA's rules allow:
//
// - Each thread is a fibre that runs until it must wait for others, and a warp runs as far ahead of
//   the other warps as it can. Threads, warps and blocks take turns in a chosen order.
// - New memory, shared and global, holds NaNs and ends at a page that faults.
// - A stream does its work only when it is waited for, and so does an asynchronous copy. An
//   upload whose source has changed by then ends the program.
// - Threads that meet at different places, or not at all, end the program.
// - Launches, copies and captures are refused where the real runtime refuses them.
//
// Under ThreadSanitizer, only barriers order the fibres, so it reports races within a block.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tests/helpers/guarded.hpp"

namespace shim {

enum class Order : std::uint8_t { forward, reversed, shuffled };

struct Device {
  std::string name = "emulated";
  int multiprocessors = 2;
  int shared_kib = 227;  ///< The most that a block can opt in to.
  std::size_t memory = std::size_t{1} << 30;
  bool has_code = true;
  int generation = 8;  ///< The compute capability's major number.
};

/// Change these only while no work is under way.
struct Settings {
  int driver_version = CUDART_VERSION;
  std::vector<Device> devices = {{}};
  Order order = Order::shuffled;

  // Faults to plant.
  std::string dropped_barrier = {};  ///< As in `Observed::barriers`.
  std::size_t shared_shortfall = 0;  ///< A block gets this many bytes fewer than it asked for.
  int calls_until_failure = -1;      ///< From then on, work fails as it does after a crash.
  int spoilt_captures = 0;           ///< So many are invalidated, as by another thread.
  bool rounds_towards_zero = false;
};
Settings& settings();

struct Observed {
  std::vector<int> launches = {};  ///< Per device.
  int graph_launches = 0;
  int uploads = 0;
  std::size_t most_shared_bytes = 0;
  int asynchronous_copies = 0;
  std::size_t bytes_in_use = 0;
  std::vector<std::string> barriers = {};  ///< Each as "file:line".
};
Observed& observed();

/// Memory of device 0 that the host can use too.
std::shared_ptr<void> allocate(std::size_t bytes, mlpfleet::testing::Guard guard);

/// Runs a whole launch, one block after another.
void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

}  // namespace shim

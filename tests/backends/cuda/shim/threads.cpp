// The emulated threads. This file is never instrumented: the sanitizers learn of each switch of
// stacks, and of each barrier, from the calls below.

#include <cuda_pipeline_primitives.h>
#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>

#include <algorithm>
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <span>
#include <string_view>

#include "backends/host/flush_denormals.hpp"
#include "tests/backends/cuda/shim/shim.hpp"

// Null unless the program has that sanitizer.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber
#pragma weak __tsan_acquire
#pragma weak __tsan_release

dim3 threadIdx;
dim3 blockIdx;
dim3 blockDim;

namespace shim {
namespace {

namespace context = boost::context::detail;
using mlpfleet::testing::allocate_guarded;
using mlpfleet::testing::Guard;

constexpr int kLanes = 32;
constexpr int kMostThreads = 512;
constexpr std::size_t kStackBytes = 128 << 10;
constexpr std::size_t kMostSharedBytes = 256 << 10;

enum class State : std::uint8_t { at_warp, at_barrier, ended };

/// Somewhere to switch to.
struct Place {
  context::fcontext_t context = nullptr;
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
  void* tsan_fibre = nullptr;
};

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t batch;
};

struct Thread {
  Place place;
  State state = State::ended;
  Site site;
  std::uint32_t given = 0;
  // With one token, a thread that had run ahead to the next barrier would pass on its later writes.
  int barriers = 0;
  int warp_barriers = 0;
  std::array<Copy, 512> copies;
  int started_copies = 0;
  std::size_t committed_batches = 0;
};

struct Warp {
  std::uint32_t given[kLanes];
  char tokens[2];
};

Thread threads[kMostThreads];
Warp warps[kMostThreads / kLanes];
Place scheduler;
const std::function<void()>* kernel = nullptr;
std::span<char> shared;
int votes = 0;
char barrier_tokens[2];
char start_token;
char end_token;
const char* dropped_file = nullptr;
int dropped_line = 0;

[[noreturn]] void fault(const char* what) {
  const Site& site = threads[threadIdx.x].site;
  std::fprintf(stderr, "emulated card: %s, near %s:%d\n", what, site.file, site.line);
  std::abort();
}

void release(void* token) {
  if (&__tsan_release != nullptr) __tsan_release(token);
}
void acquire(void* token) {
  if (&__tsan_acquire != nullptr) __tsan_acquire(token);
}

void arrive(context::transfer_t transfer, void* fake_stack) {
  Place& from = *static_cast<Place*>(transfer.data);
  from.context = transfer.fctx;
  if (&__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(fake_stack, &from.stack, &from.stack_bytes);
  }
}

void jump(Place& from, const Place& to) {
  void* fake_stack = nullptr;
  if (&__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
  }
  if (to.tsan_fibre != nullptr)
    __tsan_switch_to_fiber(to.tsan_fibre, __tsan_switch_to_fiber_no_sync);
  arrive(context::jump_fcontext(to.context, &from), fake_stack);
}

Thread& current() { return threads[threadIdx.x]; }

void wait(State state, Site site, std::uint32_t given) {
  Thread& thread = current();
  thread.state = state;
  thread.site = site;
  thread.given = given;
  jump(thread.place, scheduler);
}

/// A fibre lives on, and runs its thread of every block.
void live(context::transfer_t transfer) {
  arrive(transfer, nullptr);
  const mlpfleet::backends::FlushDenormals mode;
  for (;;) {
    acquire(&start_token);
    std::fesetround(settings().rounds_towards_zero ? FE_TOWARDZERO : FE_TONEAREST);
    (*kernel)();
    if (current().started_copies != 0) fault("a thread ended without waiting for its copies");
    release(&end_token);
    wait(State::ended, {}, 0);
  }
}

void make_fibres() {
  static std::vector<std::shared_ptr<void>> stacks;
  while (stacks.size() < kMostThreads) {
    Place& place = threads[stacks.size()].place;
    stacks.push_back(allocate_guarded(kStackBytes, Guard::before));
    // Staggered, or all the stacks' tops would share a few cache sets.
    const std::size_t bytes = kStackBytes - stacks.size() % 64 * 192;
    char* const stack = static_cast<char*>(stacks.back().get());
    place = {context::make_fcontext(stack + bytes, bytes, live), stack, bytes,
             &__tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr};
  }
}

/// Calls `visit` with 0 to count - 1, in the order that the settings ask for. A shuffle starts
/// anywhere, and goes by any stride that visits all.
template <class Visit>
void take_turns(std::size_t count, const Visit& visit) {
  static std::minstd_rand random;
  std::size_t stride = settings().order == Order::reversed ? count - 1 : 1;
  std::size_t index = settings().order == Order::reversed ? count - 1 : 0;
  if (settings().order == Order::shuffled) {
    index = random() % count;
    for (stride = random() % count; std::gcd(stride, count) != 1;) ++stride;
  }
  for (std::size_t turn = 0; turn < count; ++turn) {
    visit(index);
    index += stride;
    if (index >= count) index -= count;
  }
}

/// Returns the state that they all share.
State meeting_of(std::span<Thread> group, const char* complaint) {
  for (const Thread& thread : group) {
    if (thread.state != group[0].state || thread.site.line != group[0].site.line) fault(complaint);
  }
  return group[0].state;
}

/// Runs a warp up to the block's next barrier.
void run_warp(std::size_t warp) {
  const std::span lanes(threads + warp * kLanes, kLanes);
  for (;;) {
    take_turns(kLanes, [&](std::size_t lane) {
      threadIdx.x = static_cast<unsigned>(warp * kLanes + lane);
      jump(scheduler, lanes[lane].place);
    });
    if (meeting_of(lanes, "the lanes of a warp have parted") != State::at_warp) return;
    for (int lane = 0; lane < kLanes; ++lane) warps[warp].given[lane] = lanes[lane].given;
  }
}

void note_barrier(const Site& site) {
  const std::string name = site.file + (":" + std::to_string(site.line));
  std::vector<std::string>& seen = observed().barriers;
  if (std::find(seen.begin(), seen.end(), name) == seen.end()) seen.push_back(name);
}

void run_block(std::size_t size) {
  const std::span block(threads, size);
  std::memset(shared.data(), 0xff, shared.size());
  for (Thread& thread : block) thread.barriers = thread.warp_barriers = 0;
  release(&start_token);
  for (;;) {
    take_turns(size / kLanes, run_warp);
    if (meeting_of(block, "the threads of a block have parted") == State::ended) break;
    note_barrier(block[0].site);
    votes = std::any_of(block.begin(), block.end(), [](const Thread& t) { return t.given != 0; });
  }
  acquire(&end_token);
}

bool is_shared(const void* pointer) {
  return pointer >= shared.data() && pointer < shared.data() + shared.size();
}

}  // namespace

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  static const std::shared_ptr<void> memory = allocate_guarded(kMostSharedBytes, Guard::after);
  make_fibres();
  if (&__tsan_get_current_fiber != nullptr) scheduler.tsan_fibre = __tsan_get_current_fiber();
  const std::size_t bytes =
      config.dynamicSmemBytes - std::min(config.dynamicSmemBytes, settings().shared_shortfall);
  shared = std::span(static_cast<char*>(memory.get()), kMostSharedBytes).last(bytes);
  kernel = &thread;
  blockDim = config.blockDim;
  const std::string& dropped = settings().dropped_barrier;
  dropped_file = dropped.c_str();
  dropped_line = dropped.empty() ? 0 : std::stoi(dropped.substr(dropped.rfind(':') + 1));

  const dim3 grid = config.gridDim;
  take_turns(std::size_t{grid.x} * grid.y * grid.z, [&](std::size_t index) {
    blockIdx = dim3(index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y);
    run_block(config.blockDim.x);
  });
}

char* shared_bytes() { return shared.data(); }

std::uint64_t nanoseconds() {
  static std::uint64_t now = 0;
  return threadIdx.x == 0 ? now += 1'000'000 : now;
}

void require_global(const void* pointer) {
  if (pointer == nullptr || is_shared(pointer)) fault("a pointer is not to global memory");
}

const std::uint32_t* exchange(std::uint32_t value, Site site) {
  wait(State::at_warp, site, value);
  return warps[threadIdx.x / kLanes].given;
}

}  // namespace shim

int __syncthreads_or(int predicate, shim::Site site) {
  using namespace shim;
  if (site.line == dropped_line && std::string_view(dropped_file).starts_with(site.file)) {
    return predicate;
  }
  char* const token = &barrier_tokens[current().barriers++ % 2];
  release(token);
  wait(State::at_barrier, site, predicate);
  acquire(token);
  return votes;
}

void __syncwarp(shim::Site site) {
  using namespace shim;
  char* const token = &warps[threadIdx.x / kLanes].tokens[current().warp_barriers++ % 2];
  release(token);
  wait(State::at_warp, site, 0);
  acquire(token);
}

unsigned __ballot_sync(unsigned /*lanes*/, int predicate, shim::Site site) {
  const std::uint32_t* const given = shim::exchange(predicate != 0 ? 1 : 0, site);
  unsigned lanes = 0;
  for (int lane = 0; lane < shim::kLanes; ++lane) lanes |= given[lane] << lane;
  return lanes;
}

// These call the C library with a size that is not constant, so the sanitizers see the accesses.

void __pipeline_memcpy_async(void* to_shared, const void* from_global, std::size_t bytes) {
  using namespace shim;
  Thread& thread = current();
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(to_shared) | reinterpret_cast<std::uintptr_t>(from_global);
  if (!is_shared(to_shared) || is_shared(from_global) || addresses % bytes != 0) {
    fault("an asynchronous copy must be aligned, and go from global to shared memory");
  }
  std::memset(to_shared, 0xff, bytes);
  thread.copies.at(thread.started_copies++) = {to_shared, from_global, bytes,
                                               thread.committed_batches};
  ++observed().asynchronous_copies;
}

void __pipeline_commit() { ++shim::current().committed_batches; }

void __pipeline_wait_prior(std::size_t batches_left) {
  shim::Thread& thread = shim::current();
  int kept = 0;
  for (const shim::Copy& copy : std::span(thread.copies).first(thread.started_copies)) {
    if (copy.batch + batches_left < thread.committed_batches) {
      std::memcpy(copy.to, copy.from, copy.bytes);
    } else {
      thread.copies[kept++] = copy;
    }
  }
  thread.started_copies = kept;
}

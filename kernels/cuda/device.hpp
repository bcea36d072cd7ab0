#pragma once

// What the kernels use of the hardware. The tests compile the same kernels for a CPU, where their
// own <cuda_runtime.h> supplies these intrinsics.

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/entry.hpp"
#include "kernels/inline.hpp"
#include "kernels/lanes/scalar.hpp"
#include "kernels/sizes.hpp"

#define MLPFLEET_DEVICE __device__ __forceinline__
/// For large functions with several callers.
#define MLPFLEET_DEVICE_CALL __device__ __attribute__((noinline))

#ifdef __CUDA_ARCH__
#define MLPFLEET_PRAGMA(text) _Pragma(#text)
#define MLPFLEET_UNROLL_BY(count) MLPFLEET_PRAGMA(unroll(count))
#else
#define MLPFLEET_UNROLL_BY(count)
#endif
/// Unrolling a loop that rarely runs twice only costs registers and instruction cache.
#define MLPFLEET_ROLLED MLPFLEET_UNROLL_BY(1)

namespace mlpfleet::kernels::gpu {

inline constexpr unsigned kAllLanes = 0xffffffff;

MLPFLEET_DEVICE int thread() { return static_cast<int>(threadIdx.x); }
MLPFLEET_DEVICE int warp() { return static_cast<int>(threadIdx.x / kWarp); }
/// Which network of a group a block works on.
MLPFLEET_DEVICE std::ptrdiff_t member() { return blockIdx.y; }

#ifdef __CUDACC__
/// The thread's index, read anew. Otherwise every value that depends on it alone is hoisted out of
/// all loops, and the registers run out.
MLPFLEET_DEVICE unsigned fresh_thread() {
  unsigned index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

MLPFLEET_DEVICE char* shared_bytes() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

MLPFLEET_DEVICE void prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(global));
}

MLPFLEET_DEVICE std::uint64_t nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// A pointer read from memory could point anywhere, and generic loads are slower.
template <class T>
MLPFLEET_DEVICE T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}
#else
inline unsigned fresh_thread() { return threadIdx.x; }
using shim::in_global;
using shim::nanoseconds;
using shim::shared_bytes;
inline void prefetch(const void* global) { in_global(global); }
#endif

/// Starts an asynchronous copy from global to shared memory, under a predicate and not a branch.
template <int Floats>
MLPFLEET_DEVICE void copy_if(bool wanted, float* to, const float* from) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Floats == 4) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }"
        :
        : "r"(int{wanted}), "r"(shared), "l"(from));
  } else {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], 4; }"
        :
        : "r"(int{wanted}), "r"(shared), "l"(from));
  }
#else
  if (wanted) __pipeline_memcpy_async(to, from, Floats * sizeof(float));
#endif
}

MLPFLEET_DEVICE int lane() { return static_cast<int>(fresh_thread() % kWarp); }

template <class T>
MLPFLEET_DEVICE T* in_shared(int byte_offset = 0) {
  return reinterpret_cast<T*>(shared_bytes() + byte_offset);
}

/// Values that move in one instruction, and so must lie on a multiple of their size.
template <class T, int Count>
struct alignas(sizeof(T) * Count) Packed {
  T values[Count];

  MLPFLEET_DEVICE T& operator[](int index) { return values[index]; }
  MLPFLEET_DEVICE T operator[](int index) const { return values[index]; }
  MLPFLEET_DEVICE static Packed load(const T* from) {
    return *reinterpret_cast<const Packed*>(from);
  }
  MLPFLEET_DEVICE void store(T* to) const { *reinterpret_cast<Packed*>(to) = *this; }
};
using Quad = Packed<float, 4>;

MLPFLEET_DEVICE Quad broadcast(float value) { return {{value, value, value, value}}; }

template <int Count>
MLPFLEET_DEVICE void add_product(Packed<float, Count>& sums, float factor,
                                 const Packed<float, Count>& values) {
  MLPFLEET_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = fma(Scalar(factor), values[i], sums[i]).value;
}

MLPFLEET_DEVICE void add_products(Quad& sums, const Quad& factors, const Quad& values) {
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) sums[i] = fma(Scalar(factors[i]), values[i], sums[i]).value;
}

/// The higher of two values, or NaN if either is one. Of two zeros it may give either.
MLPFLEET_DEVICE float higher(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a > b || a != a ? a : b;
#endif
}

/// `floor` is 0 for a ReLU.
MLPFLEET_DEVICE Quad at_least(float floor, Quad values) {
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) values[i] = max(Scalar(floor), values[i]).value;
  return values;
}

/// Passes a gradient back through the ReLU whose values are `gates`.
template <int Count>
MLPFLEET_DEVICE Packed<float, Count> gated(const Packed<float, Count>& gates,
                                           Packed<float, Count> gradient) {
  MLPFLEET_UNROLL
  for (int i = 0; i < Count; ++i) gradient[i] = if_positive(Scalar(gates[i]), gradient[i]).value;
  return gradient;
}

// Every lane of a warp must call these together.

/// `warp()`, in a form from which the compiler sees that a branch on it does not split the warp.
MLPFLEET_DEVICE int uniform_warp() {
  return __shfl_sync(kAllLanes, static_cast<int>(fresh_thread() / kWarp), 0);
}

template <class T>
MLPFLEET_DEVICE T from_lane_xor(T value, int mask) {
  return __shfl_xor_sync(kAllLanes, value, mask);
}

/// Combines each group of `Lanes` lanes in the order of `fold`, and gives all of them the result.
template <int Lanes = kWarp, class T, class Combine>
MLPFLEET_DEVICE T across_lanes(T value, Combine combine) {
  MLPFLEET_UNROLL
  for (int half = Lanes / 2; half > 0; half /= 2) {
    value = combine(value, from_lane_xor(value, half));
  }
  return value;
}

MLPFLEET_DEVICE unsigned largest_in_warp(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  return across_lanes(value, [](unsigned a, unsigned b) { return a > b ? a : b; });
#endif
}

/// The sum of this lane's value and the lower lanes'.
MLPFLEET_DEVICE int running_sum(int value) {
  MLPFLEET_UNROLL
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const int below = __shfl_sync(kAllLanes, value, larger(lane() - distance, 0));
    if (lane() >= distance) value += below;
  }
  return value;
}

/// Appends to a list of `count` entries: returns the place of this lane's entry, if it has one.
MLPFLEET_DEVICE int append_place(bool has_entry, int& count) {
  const unsigned lanes = __ballot_sync(kAllLanes, has_entry);
  const int place = count + __popc(lanes & ((1U << lane()) - 1));
  count += __popc(lanes);
  return place;
}

/// Every kernel. `run` is found by the type of its arguments.
template <class Arguments>
__global__ void __launch_bounds__(Arguments::kThreads, Arguments::kBlocksPerSm)
    kernel(const __grid_constant__ Arguments arguments) {
  run(arguments);
}

template <class Arguments>
Kernel<Arguments> kernel_for() {
  return kernel<Arguments>;
}

}  // namespace mlpfleet::kernels::gpu

#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

template <class To, class From>
MLPFLEET_INLINE To reinterpret_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);  // std::bit_cast is not device code.
  return to;
}

/// One float: the lane type of the portable backend and of a CUDA thread, and the definition of
/// what the vector types do in each lane.
struct Scalar {
  static constexpr int kWidth = 1;
  /// The largest tile of sums that the CPU kernels keep in registers.
  static constexpr int kTileRows = 2;
  static constexpr int kTileColumns = 4;

  float value;

  Scalar() = default;
  MLPFLEET_INLINE Scalar(float x) : value(x) {}

  /// Memory may have any alignment. The `first` forms touch `count` floats only, and load zeros.
  MLPFLEET_INLINE static Scalar load(const float* from) { return *from; }
  MLPFLEET_INLINE void store(float* to) const { *to = value; }
  MLPFLEET_INLINE static Scalar load_first(const float* from, int count) {
    return count > 0 ? *from : 0.0F;
  }
  MLPFLEET_INLINE void store_first(float* to, int count) const {
    if (count > 0) *to = value;
  }
  /// Lane i gets from[sources[i]], or 0 where that index is negative. May read `kWidth` floats.
  MLPFLEET_INLINE static Scalar load_spread(const float* from, const std::int32_t* sources) {
    return *sources < 0 ? 0.0F : *from;
  }
  /// Lane i gets the sum of the lanes of the i-th of `kWidth` vectors, in the order of `fold`.
  MLPFLEET_INLINE static Scalar sum_lanes(const float* vectors) { return *vectors; }
};

MLPFLEET_INLINE Scalar operator+(Scalar a, Scalar b) { return a.value + b.value; }
MLPFLEET_INLINE Scalar operator-(Scalar a, Scalar b) { return a.value - b.value; }
MLPFLEET_INLINE Scalar operator*(Scalar a, Scalar b) { return a.value * b.value; }
MLPFLEET_INLINE Scalar operator/(Scalar a, Scalar b) { return a.value / b.value; }
MLPFLEET_INLINE Scalar sqrt(Scalar a) { return ::sqrtf(a.value); }

/// a * b + c, rounded once.
MLPFLEET_INLINE Scalar fma(Scalar a, Scalar b, Scalar c) {
#if !defined(__CUDA_ARCH__) && !defined(__FP_FAST_FMAF)
  // Without the instruction, the C library's fmaf is slow. In double the product is exact, and
  // rounding twice errs only if the first rounding lands halfway between two floats.
  const double sum = static_cast<double>(a.value) * b.value + c.value;
  if ((reinterpret_bits<std::uint64_t>(sum) & 0x1fffffff) != 0x10000000) [[likely]] {
    return static_cast<float>(sum);
  }
#endif
  return ::fmaf(a.value, b.value, c.value);
}
/// c - a * b, rounded once.
MLPFLEET_INLINE Scalar fnma(Scalar a, Scalar b, Scalar c) { return fma(-a.value, b, c); }

/// Each gives `b` if the two are equal, as 0 and -0 are, or if either is a NaN.
MLPFLEET_INLINE Scalar max(Scalar a, Scalar b) { return a.value > b.value ? a : b; }
MLPFLEET_INLINE Scalar min(Scalar a, Scalar b) { return a.value < b.value ? a : b; }
MLPFLEET_INLINE Scalar abs(Scalar a) { return ::fabsf(a.value); }
/// `magnitude` must not be negative.
MLPFLEET_INLINE Scalar with_sign_of(Scalar magnitude, Scalar sign) {
  return ::copysignf(magnitude.value, sign.value);
}
MLPFLEET_INLINE Scalar if_positive(Scalar test, Scalar then, Scalar otherwise) {
  return test.value > 0 ? then : otherwise;
}
MLPFLEET_INLINE Scalar if_positive(Scalar test, Scalar then) { return if_positive(test, then, 0); }

/// 2^n, given n + kExponentShifter; 0 for n = -127.
MLPFLEET_INLINE Scalar power_of_two(Scalar shifted) {
  return reinterpret_bits<float>(reinterpret_bits<std::uint32_t>(shifted.value) << 23);
}
/// floor(log2 a), for a positive.
MLPFLEET_INLINE Scalar exponent_of(Scalar a) {
  return static_cast<float>(static_cast<int>(reinterpret_bits<std::uint32_t>(a.value) >> 23) - 127);
}

// The rest work across lanes, or only speed the CPU kernels up.

/// These three compare bits as unsigned integers. That orders floats from +0 up, puts NaNs above
/// them, and leaves the floating-point units free.
MLPFLEET_INLINE Scalar max_unsigned(Scalar a, Scalar b) {
  return reinterpret_bits<std::uint32_t>(a) > reinterpret_bits<std::uint32_t>(b) ? a : b;
}
MLPFLEET_INLINE Scalar min_unsigned(Scalar a, Scalar b) {
  return reinterpret_bits<std::uint32_t>(a) < reinterpret_bits<std::uint32_t>(b) ? a : b;
}
MLPFLEET_INLINE float largest_unsigned_lane(Scalar a) { return a.value; }
/// `if_positive` for a ReLU's value, which is never denormal, and so can be tested as an integer.
MLPFLEET_INLINE Scalar if_fired(Scalar value, Scalar then) { return if_positive(value, then); }
/// Bit i is set unless lane i is at most 0, so also for a NaN.
MLPFLEET_INLINE unsigned lanes_above_zero(Scalar a) { return a.value <= 0 ? 0 : 1; }
/// Turns a0 a1 .. and b0 b1 .. into a0 b0 a1 b1 .., the first half in `a` and the second in `b`.
MLPFLEET_INLINE void interleave(Scalar& /*a*/, Scalar& /*b*/) {}

}  // namespace mlpfleet::kernels

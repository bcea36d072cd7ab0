#pragma once

#include <arm_neon.h>

#include <cstdint>

#include "kernels/inline.hpp"
#include "kernels/lanes/lanes.hpp"

namespace mlpfleet::kernels {

/// Four floats, on AArch64. scalar.hpp states what each operation does.
struct Neon {
  static constexpr int kWidth = 4;
  static constexpr int kTileRows = 5;  // 20 of the 32 registers hold sums.
  static constexpr int kTileColumns = 4;

  float32x4_t value;

  Neon() = default;
  MLPFLEET_INLINE Neon(float x) : value(vdupq_n_f32(x)) {}
  MLPFLEET_INLINE Neon(float32x4_t x) : value(x) {}
  MLPFLEET_INLINE explicit Neon(uint32x4_t x) : value(vreinterpretq_f32_u32(x)) {}
  [[nodiscard]] MLPFLEET_INLINE uint32x4_t bits() const { return vreinterpretq_u32_f32(value); }

  MLPFLEET_INLINE static Neon load(const float* from) { return vld1q_f32(from); }
  MLPFLEET_INLINE void store(float* to) const { vst1q_f32(to, value); }
  MLPFLEET_INLINE static Neon load_first(const float* from, int count) {
    if (count >= 4) return load(from);
    float32x4_t loaded = vdupq_n_f32(0);
    if (count > 0) loaded = vld1q_lane_f32(from, loaded, 0);
    if (count > 1) loaded = vld1q_lane_f32(from + 1, loaded, 1);
    if (count > 2) loaded = vld1q_lane_f32(from + 2, loaded, 2);
    return loaded;
  }
  MLPFLEET_INLINE void store_first(float* to, int count) const {
    if (count >= 4) return store(to);
    if (count > 0) vst1q_lane_f32(to, value, 0);
    if (count > 1) vst1q_lane_f32(to + 1, value, 1);
    if (count > 2) vst1q_lane_f32(to + 2, value, 2);
  }
  MLPFLEET_INLINE static Neon load_spread(const float* from, const std::int32_t* sources) {
    // The table lookup takes byte indices, and gives 0 for those out of range.
    const int32x4_t indices = vld1q_s32(sources);
    const uint32x4_t bytes =
        vorrq_u32(vmlaq_n_u32(vdupq_n_u32(0x03020100), vreinterpretq_u32_s32(indices), 0x04040404),
                  vcltzq_s32(indices));
    return vreinterpretq_f32_u8(
        vqtbl1q_u8(vreinterpretq_u8_f32(vld1q_f32(from)), vreinterpretq_u8_u32(bytes)));
  }
  MLPFLEET_INLINE static Neon sum_lanes(const float* vectors) {
    const float32x4x4_t lanes = vld4q_f32(vectors);
    return vaddq_f32(vaddq_f32(lanes.val[0], lanes.val[2]), vaddq_f32(lanes.val[1], lanes.val[3]));
  }
};

MLPFLEET_INLINE Neon operator+(Neon a, Neon b) { return vaddq_f32(a.value, b.value); }
MLPFLEET_INLINE Neon operator-(Neon a, Neon b) { return vsubq_f32(a.value, b.value); }
MLPFLEET_INLINE Neon operator*(Neon a, Neon b) { return vmulq_f32(a.value, b.value); }
MLPFLEET_INLINE Neon operator/(Neon a, Neon b) { return vdivq_f32(a.value, b.value); }
MLPFLEET_INLINE Neon sqrt(Neon a) { return vsqrtq_f32(a.value); }
MLPFLEET_INLINE Neon fma(Neon a, Neon b, Neon c) { return vfmaq_f32(c.value, a.value, b.value); }
MLPFLEET_INLINE Neon fnma(Neon a, Neon b, Neon c) { return vfmsq_f32(c.value, a.value, b.value); }

// NEON's own maximum and minimum order -0 below 0, and let a NaN in `a` through.
MLPFLEET_INLINE Neon max(Neon a, Neon b) {
  return vbslq_f32(vcgtq_f32(a.value, b.value), a.value, b.value);
}
MLPFLEET_INLINE Neon min(Neon a, Neon b) {
  return vbslq_f32(vcltq_f32(a.value, b.value), a.value, b.value);
}
MLPFLEET_INLINE Neon abs(Neon a) { return vabsq_f32(a.value); }
MLPFLEET_INLINE Neon with_sign_of(Neon magnitude, Neon sign) {
  return vbslq_f32(Neon(-0.0F).bits(), sign.value, magnitude.value);
}
MLPFLEET_INLINE Neon if_positive(Neon test, Neon then, Neon otherwise) {
  return vbslq_f32(vcgtzq_f32(test.value), then.value, otherwise.value);
}
MLPFLEET_INLINE Neon if_positive(Neon test, Neon then) {
  return Neon(vandq_u32(vcgtzq_f32(test.value), then.bits()));
}

MLPFLEET_INLINE Neon power_of_two(Neon shifted) { return Neon(vshlq_n_u32(shifted.bits(), 23)); }
MLPFLEET_INLINE Neon exponent_of(Neon a) {
  return Neon(vcvtq_f32_u32(vshrq_n_u32(a.bits(), 23))) - 127.0F;
}

MLPFLEET_INLINE Neon max_unsigned(Neon a, Neon b) { return Neon(vmaxq_u32(a.bits(), b.bits())); }
MLPFLEET_INLINE Neon min_unsigned(Neon a, Neon b) { return Neon(vminq_u32(a.bits(), b.bits())); }
MLPFLEET_INLINE float largest_unsigned_lane(Neon a) {
  return vgetq_lane_f32(Neon(vdupq_n_u32(vmaxvq_u32(a.bits()))).value, 0);
}
MLPFLEET_INLINE Neon if_fired(Neon value, Neon then) { return if_positive(value, then); }
MLPFLEET_INLINE unsigned lanes_above_zero(Neon a) {
  const std::uint32_t lane_bits[] = {1, 2, 4, 8};
  return vaddvq_u32(vbicq_u32(vld1q_u32(lane_bits), vclezq_f32(a.value)));
}
MLPFLEET_INLINE void interleave(Neon& a, Neon& b) {
  const float32x4x2_t zipped = vzipq_f32(a.value, b.value);
  a = zipped.val[0];
  b = zipped.val[1];
}

}  // namespace mlpfleet::kernels

#pragma once

#include <concepts>
#include <cstdint>

namespace mlpfleet::kernels {

/// All that an instruction set supplies: a vector of `V::kWidth` floats, to which a float converts
/// by broadcast. Each operation rounds as IEEE 754 says, so every lane type gives the same bits.
/// scalar.hpp states what each one does.
template <class V>
concept Lanes = std::convertible_to<float, V> &&
                requires(V v, V w, float* memory, const std::int32_t* indices, int count) {
                  // The sizes.
                  { V::kWidth } -> std::convertible_to<int>;
                  { V::kTileRows * V::kTileColumns } -> std::convertible_to<int>;
                  // Memory.
                  { V::load(memory) } -> std::same_as<V>;
                  { V::load_first(memory, count) } -> std::same_as<V>;
                  { V::load_spread(memory, indices) } -> std::same_as<V>;
                  v.store(memory);
                  v.store_first(memory, count);
                  // Within each lane.
                  { (v + w) * (v - w) / w } -> std::same_as<V>;
                  { fma(v, v, v) } -> std::same_as<V>;
                  { fnma(v, v, v) } -> std::same_as<V>;
                  { sqrt(v) } -> std::same_as<V>;
                  { abs(v) } -> std::same_as<V>;
                  { with_sign_of(v, w) } -> std::same_as<V>;
                  { max(v, min(v, w)) } -> std::same_as<V>;
                  { max_unsigned(v, min_unsigned(v, w)) } -> std::same_as<V>;
                  { if_positive(v, w) } -> std::same_as<V>;
                  { if_positive(v, w, w) } -> std::same_as<V>;
                  { if_fired(v, w) } -> std::same_as<V>;
                  { power_of_two(v) } -> std::same_as<V>;
                  { exponent_of(v) } -> std::same_as<V>;
                  // Across lanes.
                  { V::sum_lanes(memory) } -> std::same_as<V>;
                  { largest_unsigned_lane(v) } -> std::same_as<float>;
                  { lanes_above_zero(v) } -> std::same_as<unsigned>;
                  interleave(v, w);
                };

/// Added to a small float, rounds it to a whole number n and leaves n + 127 in the low bits, where
/// `power_of_two` reads it.
inline constexpr float kExponentShifter = 0x1.8p23F + 127;

}  // namespace mlpfleet::kernels

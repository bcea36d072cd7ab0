#pragma once

// Prediction for one sample of a narrow network, where a call takes so few nanoseconds that any
// list or tile would double them. A layer's sums all stay in registers. Each waits for its previous
// term, so the time goes by the number of terms, and those that are 0 are left out.

#include <cstdint>

#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/lanes/scalar.hpp"
#include "kernels/loss.hpp"

namespace mlpfleet::kernels {

/// A bit of a mask stands for each unit of a layer.
template <Lanes V>
inline constexpr int kMostUnitsForOne = smaller(64, V::kTileRows* V::kTileColumns* V::kWidth);

/// `for_each_input` calls its argument with each input to add. Returns a mask of the outputs that
/// are above 0.
template <Lanes V, int Vectors>
MLPFLEET_INLINE std::uint64_t layer_for_one(const Layer& layer, const float* inputs, float floor,
                                            float* outputs, const auto& for_each_input) {
  V sums[Vectors];
  MLPFLEET_UNROLL
  for (int v = 0; v < Vectors; ++v) sums[v] = V::load(layer.row(layer.inputs) + v * V::kWidth);
  for_each_input([&](std::ptrdiff_t input) __attribute__((always_inline)) {
    const V factor = inputs[input];
    const float* const weights = opaque(layer.parameters.weights + input * (Vectors * V::kWidth));
    MLPFLEET_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[v] = fma(factor, V::load(weights + v * V::kWidth), sums[v]);
  });
  std::uint64_t fired = 0;
  MLPFLEET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    max(V(floor), sums[v]).store(outputs + v * V::kWidth);
    fired |= std::uint64_t{lanes_above_zero(sums[v])} << (v * V::kWidth);
  }
  return fired;
}

/// One sample's outputs, as loss.hpp wants them.
struct OneSampleRows {
  const float* outputs;
  float* results;

  [[nodiscard]] MLPFLEET_INLINE Scalar output(int k) const { return outputs[k]; }
  [[nodiscard]] MLPFLEET_INLINE Scalar result(int k) const { return results[k]; }
  MLPFLEET_INLINE void set_result(int k, Scalar value) const { results[k] = value.value; }
};

/// No layer may have more than `kMostUnitsForOne` outputs, and the stack must skip dead units.
template <Lanes V>
[[gnu::flatten]] void predict_one(const LayerStack& stack, const float* inputs, bool logarithms,
                                  float* to) {
  constexpr int kUnits = kMostUnitsForOne<V>;
  static_assert(kUnits < kLongRow, "rows must lie side by side");
  alignas(64) float values[kUnits];
  std::uint64_t fired = 0;
  for (int index = 0; index < stack.layer_count; ++index) {
    const Layer& layer = stack.layers[index];
    const float floor = index + 1 < stack.layer_count ? 0.0F : -kUnbounded;
    const auto for_each_input = [&](const auto& add) __attribute__((always_inline)) {
      // Leaving out so few terms saves less than a mispredicted end of the loop costs.
      if (index == 0 || layer.inputs <= 16) {
        for (int input = 0; input < layer.inputs; ++input) add(input);
      } else {
        for (std::uint64_t left = fired; left != 0; left &= left - 1) add(__builtin_ctzll(left));
      }
    };
    with_constant<kUnits / V::kWidth>(
        static_cast<int>(layer.stride / V::kWidth), [&](auto vectors) {
          fired = layer_for_one<V, vectors.value>(layer, inputs, floor, values, for_each_input);
        });
    // A NaN or an infinity times the padding's zeros would seem to have fired.
    fired &= ~std::uint64_t{0} >> (64 - layer.outputs);
    inputs = values;
  }
  predictions<Scalar>(stack.head, OneSampleRows{values, to}, logarithms);
}

}  // namespace mlpfleet::kernels

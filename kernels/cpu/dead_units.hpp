#pragma once

// A unit is *dead* if it outputs 0 on the whole batch. Its terms are zeros, which change no sum, so
// leaving them out changes no bit. Most dead units are proved so beforehand, from their inputs'
// ranges. The others show once they are computed.

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::kernels {

/// The largest of a ReLU's values; NaN if a NaN or -0 hides it.
template <Lanes V>
MLPFLEET_INLINE float peak_of(const float* row, int samples) {
  V peak = V::load(row);
  int sample = 0;
  for (; sample + 4 * V::kWidth <= samples; sample += 4 * V::kWidth) {
    const float* const at = row + sample;
    peak = max_unsigned(max_unsigned(max_unsigned(V::load(at), V::load(at + V::kWidth)), peak),
                        max_unsigned(V::load(at + 2 * V::kWidth), V::load(at + 3 * V::kWidth)));
  }
  for (; sample < samples; sample += V::kWidth) peak = max_unsigned(peak, V::load(row + sample));
  const float largest = largest_unsigned_lane(peak);
  return __builtin_signbit(largest) ? __builtin_nanf("") : largest;
}

/// Stops at the first value that is not 0, which for most units is in the first vector.
template <Lanes V>
MLPFLEET_INLINE bool fires(const float* row, int samples) {
  for (int sample = 0; sample < samples; sample += V::kWidth) {
    if (lanes_above_zero(V::load(row + sample)) != 0) return true;
  }
  return false;
}

/// The network's own inputs may be negative, so they need both bounds.
template <Lanes V>
void measure_inputs(const Units& inputs, std::ptrdiff_t stride, int samples) {
  for (int input = 0; input < inputs.live_count; ++input) {
    const float* const row = inputs.values + input * stride;
    V highest = V::load(row);
    V lowest = highest;
    for (int sample = V::kWidth; sample < samples; sample += V::kWidth) {
      highest = max(highest, V::load(row + sample));
      lowest = min(lowest, V::load(row + sample));
    }
    float highs[V::kWidth];
    float lows[V::kWidth];
    highest.store(highs);
    lowest.store(lows);
    for (int lane = 1; lane < V::kWidth; ++lane) {
      highs[0] = highs[lane] > highs[0] ? highs[lane] : highs[0];
      lows[0] = lows[lane] < lows[0] ? lows[lane] : lows[0];
    }
    inputs.highest[input] = highs[0];
    inputs.lowest[input] = lows[0];
  }
}

/// Bit i is set unless unit `first + i` is proved dead. A unit's bound takes each input at the end
/// of its range that the weight favours. Rounding is monotonic and the bound is summed in the
/// forward pass's own order, so it holds in floating point too.
template <Lanes V, int Vectors>
MLPFLEET_INLINE std::uint64_t unproved(const Layer& layer, const Units& inputs, int first) {
  V bounds[Vectors];
  MLPFLEET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    bounds[i] = V::load(layer.row(layer.inputs) + first + i * V::kWidth);
  }
  for (int index = 0; index < inputs.live_count; ++index) {
    const int input = inputs.live[index];
    const float* const row = layer.row(input) + first;
    const V highest = inputs.highest[input];
    MLPFLEET_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      bounds[i] = fma(max(V(0.0F), V::load(row + i * V::kWidth)), highest, bounds[i]);
    }
    if (inputs.lowest == nullptr) continue;
    MLPFLEET_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      bounds[i] =
          fma(min(V(0.0F), V::load(row + i * V::kWidth)), V(inputs.lowest[input]), bounds[i]);
    }
  }
  std::uint64_t open = 0;
  MLPFLEET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    open |= std::uint64_t{lanes_above_zero(bounds[i])} << (i * V::kWidth);
  }
  return open;
}

/// Lists the units that cannot be proved dead.
template <Lanes V>
int list_unproved(const Layer& layer, const Units& inputs, int* units) {
  constexpr int kMostVectors = smaller(8, 64 / V::kWidth);
  int count = 0;
  for (int first = 0; first < layer.outputs; first += kMostVectors * V::kWidth) {
    const int width = smaller(kMostVectors * V::kWidth, layer.outputs - first);
    std::uint64_t open = ~std::uint64_t{0} >> (64 - width);
    with_constant<kMostVectors>(divide_up(width, V::kWidth), [&](auto vectors) {
      open &= unproved<V, vectors.value>(layer, inputs, first);
    });
    for (; open != 0; open &= open - 1) units[count++] = first + __builtin_ctzll(open);
  }
  return count;
}

/// Whether to try proving a layer's units dead, going by how many were dead last time. A proof
/// costs as much as a few samples do, and over many raw inputs it proves nothing.
MLPFLEET_INLINE bool worth_proving(const LayerStack& stack, const Pass& pass, int index,
                                   int samples) {
  constexpr std::int64_t kProofCost = 16;
  constexpr int kFewInputs = 8;
  const Layer& layer = stack.layers[index];
  const std::int64_t dead = layer.outputs - pass.units[index + 1].live_count;
  return dead * samples >= kProofCost * layer.outputs && (index > 0 || layer.inputs <= kFewInputs);
}

/// Lists the outputs of layer `index` that have to be computed.
template <Lanes V>
MLPFLEET_INLINE void list_candidates(const LayerStack& stack, int index, const Pass& pass,
                                     int samples) {
  const Layer& layer = stack.layers[index];
  Units& outputs = pass.units[index + 1];
  if (worth_proving(stack, pass, index, samples)) {
    if (index == 0) measure_inputs<V>(pass.units[0], pass.batch.stride, samples);
    outputs.live_count = list_unproved<V>(layer, pass.units[index], outputs.live);
  } else if (outputs.live_count < layer.outputs) {
    for (int unit = 0; unit < layer.outputs; ++unit) outputs.live[unit] = unit;
    outputs.live_count = layer.outputs;
  }
}

/// Notes which of some computed units fired, and if the next layer's proof needs them, their peaks.
template <Lanes V>
MLPFLEET_INLINE void note_firing(const Pass& pass, const Units& outputs, const int* units,
                                 int count, int samples, bool with_peaks) {
  for (int i = 0; i < count; ++i) {
    const int unit = units[i];
    const float* const values = outputs.values + unit * pass.batch.stride;
    if (with_peaks) outputs.highest[unit] = peak_of<V>(values, samples);
    pass.fired[unit] = with_peaks ? outputs.highest[unit] != 0 : fires<V>(values, samples);
  }
}

/// Leaves the units that fired in the list, followed by the row of ones.
MLPFLEET_INLINE void drop_dead_units(Units& outputs, const bool* fired, int row_of_ones) {
  int live = 0;
  for (int i = 0; i < outputs.live_count; ++i) {
    const int unit = outputs.live[i];
    outputs.live[live] = unit;
    live += fired[unit] ? 1 : 0;
  }
  // An infinite input times a zero gradient is a NaN, and ends the training. One unit stays
  // listed, so that a wholly dead layer does not hide that.
  outputs.live_count = larger(live, smaller(outputs.live_count, 1));
  outputs.live[outputs.live_count] = row_of_ones;
}

}  // namespace mlpfleet::kernels

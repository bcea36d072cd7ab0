#pragma once

// The forward pass over live units.

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/dead_units.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::kernels {

template <Lanes V>
struct ForwardProduct : WholeVectors<V> {
  TermList terms;
  const float* vectors;
  const float* weights;
  const float* biases;
  const int* units;
  float* outputs;
  std::ptrdiff_t stride;
  float floor;  ///< 0 for a ReLU.
  struct Place {
    const float* bias;
    float* row;
  };
  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const { return weights + units[row]; }
  [[nodiscard]] MLPFLEET_INLINE Place place(int row) const {
    return {biases + units[row], outputs + units[row] * stride};
  }
  MLPFLEET_INLINE static V start(Place place, std::ptrdiff_t /*column*/) { return *place.bias; }
  MLPFLEET_INLINE void finish(Place place, std::ptrdiff_t column, V sum) const {
    max(V(floor), sum).store(place.row + column);
  }
};

/// The product for the listed outputs of a layer, from `first` on.
template <Lanes V>
MLPFLEET_INLINE ForwardProduct<V> forward_product(const LayerStack& stack, int index,
                                                  const Pass& pass, int first) {
  const Layer& layer = stack.layers[index];
  const Units& inputs = pass.units[index];
  const Units& outputs = pass.units[index + 1];
  return {.terms = {pass.terms, inputs.live_count},
          .vectors = inputs.values,
          .weights = layer.row(0),
          .biases = layer.row(layer.inputs),
          .units = outputs.live + first,
          .outputs = outputs.values,
          .stride = pass.batch.stride,
          .floor = index + 1 < stack.layer_count ? 0.0F : -kUnbounded};
}

MLPFLEET_INLINE void list_live_terms(const Layer& layer, const Units& inputs, const Pass& pass) {
  for (int i = 0; i < inputs.live_count; ++i) {
    pass.terms[i] = {inputs.live[i] * layer.stride, inputs.live[i] * pass.batch.stride};
  }
}

template <Lanes V>
void forward_layer(const LayerStack& stack, int index, const Pass& pass, const Team& team,
                   int samples) {
  const Layer& layer = stack.layers[index];
  const Units& inputs = pass.units[index];
  Units& outputs = pass.units[index + 1];
  const bool skips = stack.skip_dead_units && index + 1 < stack.layer_count;
  const bool next_proves = skips && worth_proving(stack, pass, index + 1, samples);

  list_candidates<V>(stack, index, pass, samples);
  list_live_terms(layer, inputs, pass);
  const auto compute_panel = [&](int first, int rows, int /*member*/) {
    multiply<V>(forward_product<V>(stack, index, pass, first), rows, 0, samples);
    if (skips) note_firing<V>(pass, outputs, outputs.live + first, rows, samples, next_proves);
  };
  for_each_panel<V>(team, outputs.live_count, std::int64_t{inputs.live_count} * samples,
                    compute_panel);
  if (skips) drop_dead_units(outputs, pass.fired, layer.outputs);
}

}  // namespace mlpfleet::kernels

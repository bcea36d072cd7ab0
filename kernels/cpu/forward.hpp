#pragma once

// The forward pass over live units.

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/dead_units.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/strips.hpp"
#include "kernels/cpu/workspace.hpp"

namespace mlpfleet::kernels {

template <Lanes V>
struct ForwardProduct : WholeVectors<V> {
  TermList terms;
  const float* vectors;
  const float* weights;
  const float* biases;
  const int* units;
  const int* columns;  ///< The units' places in a row of `weights`.
  float* outputs;
  std::ptrdiff_t stride;
  float floor;  ///< 0 for a ReLU.
  struct Place {
    const float* bias;
    float* row;
  };
  [[nodiscard]] MLPFLEET_INLINE const float* factors(int row) const {
    return weights + columns[row];
  }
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
          .columns = outputs.live + first,
          .outputs = outputs.values,
          .stride = pass.batch.stride,
          .floor = index + 1 < stack.layer_count ? 0.0F : -kUnbounded};
}

inline constexpr auto kPanelColumns = [] {
  struct {
    int places[kPanelRows];
  } list{};
  for (int row = 0; row < kPanelRows; ++row) list.places[row] = row;
  return list;
}();

/// Copies the weights from the live inputs to a panel's units, as [input][`kPanelRows`].
template <Lanes V>
[[gnu::noinline]] void copy_panel_weights(const Layer& layer, const Units& inputs, const int* units,
                                          int count, float* to) {
  const bool are_neighbours = units[count - 1] - units[0] == count - 1;
  for (int input = 0; input < inputs.live_count; ++input, to += kPanelRows) {
    const float* const from = layer.row(inputs.live[input]);
    if (are_neighbours) {
      // The biases' row follows the last, so reading a little too far is safe.
      for (int at = 0; at < count; at += V::kWidth) V::load(from + units[0] + at).store(to + at);
    } else {
      for (int at = 0; at < count; ++at) to[at] = from[units[at]];
    }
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
  const bool in_strips = repays_strips(outputs.live_count, inputs.live_count, samples);
  if (in_strips)
    copy_to_strips<V>(team, {inputs.values, pass.batch.stride, inputs.live, inputs.live_count},
                      samples, pass.strips);
  for (std::ptrdiff_t i = 0; i < inputs.live_count; ++i) {
    pass.terms[i] = in_strips
                        ? Term{i * kPanelRows, i * kStripColumns<V>}
                        : Term{inputs.live[i] * layer.stride, inputs.live[i] * pass.batch.stride};
  }
  const auto compute_panel = [&](int first, int rows, int member) {
    ForwardProduct<V> product = forward_product<V>(stack, index, pass, first);
    if (in_strips) {
      float* const weights =
          pass.panel_weights + std::ptrdiff_t{member} * inputs.live_count * kPanelRows;
      copy_panel_weights<V>(layer, inputs, product.units, rows, weights);
      product.vectors = pass.strips;
      product.weights = weights;
      product.columns = kPanelColumns.places;
    }
    multiply_all<V>(product, rows, samples, in_strips);
    if (skips) note_firing<V>(pass, outputs, outputs.live + first, rows, samples, next_proves);
  };
  for_each_panel<V>(team, outputs.live_count, std::int64_t{inputs.live_count} * samples,
                    compute_panel);
  if (skips) drop_dead_units(outputs, pass.fired, layer.outputs);
}

}  // namespace mlpfleet::kernels

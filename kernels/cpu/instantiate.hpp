#pragma once

#include <cstdint>

#include "kernels/cpu/kernel_table.hpp"
#include "kernels/cpu/network.hpp"
#include "kernels/cpu/one_sample.hpp"
#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/update_row.hpp"

namespace mlpfleet::kernels {

template <Lanes V>
double peak_flops(std::int64_t rounds) {
  constexpr int kChains = V::kTileRows * V::kTileColumns;
  volatile float opaque = 0.5F;  // Keeps the compiler from merging or dropping the chains.
  const V factor = opaque;
  V chains[kChains];
  MLPFLEET_UNROLL
  for (V& chain : chains) chain = opaque;
  for (std::int64_t round = 0; round < rounds; ++round) {
    MLPFLEET_UNROLL
    for (V& chain : chains) chain = fma(chain, factor, factor);
  }
  MLPFLEET_UNROLL
  for (const V& chain : chains) opaque = largest_unsigned_lane(chain);
  return 2.0 * kChains * V::kWidth * static_cast<double>(rounds);
}

template <Lanes V>
consteval KernelTable instantiate() {
  return {.lanes = V::kWidth,
          .most_units_for_one = kMostUnitsForOne<V>,
          .training_forward = training_forward<V>,
          .backward = backward<V>,
          .clear_backlog = clear_backlog<V>,
          .evaluate = evaluate<V>,
          .predict = predict<V>,
          .predict_one = predict_one<V>,
          .penalty_sum = penalty_sum<V>,
          .dense_forward = dense_forward<V>,
          .dense_backward = dense_backward<V>,
          .softmax_cross_entropy = softmax_cross_entropy<V>,
          .update_array = update_array<V>,
          .load_batch = load_batch<V>,
          .batch_loss = batch_loss<V>,
          .store_predictions = store_predictions<V>,
          .transpose = transpose_matrix<V>,
          .peak_flops = peak_flops<V>};
}

}  // namespace mlpfleet::kernels

#pragma once

// The order of every sum. It may depend on the shape and the batch size, but never on the backend,
// the threads or which units are live; a term that is zero may be left out anywhere.
//
//   a unit's input       the bias, then one fma per input, in index order
//   its gradient         0, then one fma per unit of the next layer, in index order
//   over samples         blocks of `kSumBlock`, each summed from 0 and then added in order. Within
//                        a block, `sums_in_sequence` chooses between one running sum and
//                        `kPartialSums` interleaved ones; losses always take the latter
//   losses of batches    `CompensatedSum`, over an epoch's batches or a data set's blocks
//   gradients of batches one running sum, in the order of the calls
//   the penalty          per unit, its weights in the order of its inputs and then its bias;
//                        then one running sum over all units, layer by layer
//
// Zero times infinity is no zero. So an activation, gradient or parameter that overflows in a step
// always leaves a parameter that is not finite, and the training ends with that epoch, whichever
// terms were left out.

#include "kernels/inline.hpp"

namespace mlpfleet::kernels {

inline constexpr int kSumBlock = 256;
/// Sample s of a block goes to partial sum s % kPartialSums.
inline constexpr int kPartialSums = 16;

/// Whether a step sums a layer's gradients, the bias's too, in plain sequence. Interleaved sums let
/// narrow layers fill the lanes with samples; folding them is not worth it for wide layers or small
/// batches. The single operation `DenseBackward` always sums in sequence.
MLPFLEET_INLINE constexpr bool sums_in_sequence(int inputs, int outputs, int samples) {
  return samples <= 32 || (inputs >= 64 && outputs >= 64);
}

/// Adds the upper half of `parts` onto the lower until one is left.
template <class T, int Count>
MLPFLEET_INLINE T fold(T (&parts)[Count]) {
  MLPFLEET_UNROLL
  for (int half = Count / 2; half > 0; half /= 2) {
    MLPFLEET_UNROLL
    for (int i = 0; i < half; ++i) parts[i] = parts[i] + parts[i + half];
  }
  return parts[0];
}

/// Kahan's sum: stays accurate over millions of terms without double precision.
struct CompensatedSum {
  float total = 0;
  float excess = 0;

  MLPFLEET_INLINE void add(float term) {
    const float corrected = term - excess;
    const float sum = total + corrected;
    excess = (sum - total) - corrected;
    total = sum;
  }
};

}  // namespace mlpfleet::kernels

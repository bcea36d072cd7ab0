#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/backward_plan.hpp"
#include "kernels/batch.hpp"
#include "kernels/cpu/workspace.hpp"
#include "mlpfleet/operands.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels {

/// The kernels of one instruction set. They check no arguments, and expect denormals flushed.
struct KernelTable {
  int lanes;
  int most_units_for_one;  ///< In a layer, for `predict_one`.

  /// The two halves of a training step, with `batch_loss` or the caller's gradient between them.
  float* (*training_forward)(const LayerStack&, TrainingPass&, const DataView&, const Batch&);
  void (*backward)(const LayerStack&, TrainingPass&, int count, BackwardPlan, const Update&);
  /// Brings dormant weights up to date. The next four need that done.
  void (*clear_backlog)(const LayerStack&, TrainingPass&);
  /// The sum of the batch's losses.
  float (*evaluate)(const LayerStack&, const Pass&, const DataView&, const Batch&);
  void (*predict)(const LayerStack&, const Pass&, const float* inputs, int count, bool logarithms,
                  float* outputs);
  void (*predict_one)(const LayerStack&, const float* inputs, bool logarithms, float* outputs);
  float (*penalty_sum)(const LayerStack&, const TrainingPass&, PenaltySum);

  void (*dense_forward)(const DenseForward&);
  void (*dense_backward)(const DenseBackward&);
  void (*softmax_cross_entropy)(const SoftmaxCrossEntropy&);
  void (*update_array)(ParameterRows, const float* gradients, std::size_t count, const Update&);

  // The parts of a step around its products, which the baselines share.
  void (*load_batch)(const DataView&, const Batch&, int input_count, const Head&, const BatchRows&,
                     float* inputs);
  float (*batch_loss)(const Head&, const BatchRows&, const DataView&, int count, float* outputs);
  void (*store_predictions)(const Head&, std::ptrdiff_t stride, bool logarithms, int count,
                            float* outputs, float* to);
  void (*transpose)(const ConstMatrix& from, float* to, std::ptrdiff_t stride);

  /// Runs nothing but independent multiply-adds, and returns how many operations that was.
  double (*peak_flops)(std::int64_t rounds);
};

}  // namespace mlpfleet::kernels

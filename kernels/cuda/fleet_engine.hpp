#pragma once

// Lets the training loop drive a block. Every thread runs the loop, on its own copy of the
// progress, and gets the same answer from each call, so all of them reach every barrier together.

#include <cstdint>

#include "kernels/cuda/fleet_backward.hpp"
#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_dormant.hpp"
#include "kernels/cuda/fleet_forward.hpp"
#include "kernels/cuda/samples.hpp"
#include "kernels/training_loop.hpp"

namespace mlpfleet::kernels::gpu {

/// Copies the parameters to or from the kept ones, which have `Shape`'s layout.
inline MLPFLEET_DEVICE_CALL void exchange_kept(bool save) {
  for (int layer = 0; layer < job().layers; ++layer) {
    const int inputs = level(layer).width;
    const int outputs = level(layer + 1).width;
    float* const ours = parameters_of(level(layer)).weights;
    float* const kept = in_global(job().kept) + level(layer).parameters;
    for (int index = thread(); index < (inputs + 1) * outputs; index += kFleetThreads) {
      const int input = index / outputs;
      float& plain = kept[input < inputs ? index % outputs * inputs + input : index];
      if (save) {
        plain = ours[index] + 0.0F;  // A zero's sign is all that a skipped term can change.
      } else {
        ours[index] = plain;
      }
    }
  }
  __syncthreads();
}

inline MLPFLEET_DEVICE_CALL float total_penalty() {
  float total = 0;
  for (int layer = 0; layer < job().layers; ++layer) {
    const int inputs = level(layer).width;
    const int outputs = level(layer + 1).width;
    for (int unit = thread(); unit < outputs; unit += kFleetThreads) {
      const float* const weights = parameters_of(level(layer)).weights + unit;
      highest()[unit] = unit_penalty(weights, inputs, outputs, weights[inputs * outputs],
                                     penalty_sum_of(job().plan.settings));
    }
    __syncthreads();
    for (int unit = 0; unit < outputs; ++unit) total += highest()[unit];
    __syncthreads();
  }
  return total;
}

/// Turns the outputs from column `first` on into gradients, a thread to each, and leaves their
/// losses in the block's list from `place` on.
inline MLPFLEET_DEVICE_CALL void compute_losses(const DataView& data, Batch batch, int first,
                                                int place, bool on_chip) {
  const int column = first + thread();
  if (column < round_up(batch.count, kStrip)) {
    float* const values = (on_chip ? RowStack<true>().rows : RowStack<false>().rows) + column;
    const Placed* const outputs = units_of(level(job().layers));
    const int stride = job().row_stride;
    block().losses[place + thread()] = column_loss(
        job().head, data, batch, column, [=](int k) { return values + outputs[k].row * stride; });
  }
  __syncthreads();
}

/// A barrier. Only the first thread's clock counts, so all get the same answer.
MLPFLEET_DEVICE bool time_is_up() {
  return __syncthreads_or(thread() == 0 && nanoseconds() >= block().deadline) != 0;
}

class FleetEngine {
 public:
  MLPFLEET_DEVICE explicit FleetEngine(FleetState& state)
      : state_(state), crowding_(level(0).width + 1) {}

  MLPFLEET_DEVICE bool should_pause() {
    paused_ = time_is_up() && has_advanced_;
    has_advanced_ = true;
    return paused_;
  }

  MLPFLEET_DEVICE void step(const Step& step) {
    if (thread() == 0) {
      block().rule = step.update;
      block().step_sizes[backlog_] = step.update.step.step_size;
    }
    park();
    const int count = step.batch.count;
    const bool on_chip = run_forward(job().training, step.batch, true);
    float loss = 0;
    for (int first = 0; first < count; first += kSumBlock) {
      if (first > 0) __syncthreads();
      compute_losses(job().training, step.batch, first, 0, on_chip);
      loss += sum_of_block(block().losses, smaller(kSumBlock, count - first));
    }
    on_chip ? backward<true>(count, backlog_) : backward<false>(count, backlog_);
    unpark();
    state_.training_loss.add(loss);
    if (++backlog_ == kFleetBacklog || !job().defer_dormant_weights) settle();
  }

  MLPFLEET_DEVICE float take_training_loss_sum() {
    const float total = state_.training_loss.total;
    state_.training_loss = {};
    return total;
  }

  /// The pass over the training data is the loop's last act, and the loop comes straight back to it
  /// when called again. So that one may pause, whatever the size of the data.
  MLPFLEET_DEVICE float mean_loss(DataPart split) {
    const DataView& data = split == DataPart::training ? job().training : job().validation;
    const auto size = static_cast<std::uint32_t>(data.size);
    MLPFLEET_ROLLED
    for (; state_.scored < size; state_.scored += kSumBlock) {
      if (split == DataPart::validation) {
        __syncthreads();
      } else if (should_pause()) {
        return 0;
      }
      const std::uint32_t first = state_.scored;
      const int count = size - first < kSumBlock ? static_cast<int>(size - first) : kSumBlock;
      park();
      MLPFLEET_ROLLED
      for (int place = 0; place < count; place += kStrip) {
        const Batch strip{first + place, smaller(kStrip, count - place)};
        compute_losses(data, strip, 0, place, run_forward(data, strip, false));
      }
      unpark();
      state_.score.add(sum_of_block(block().losses, count));
    }
    const float total = state_.score.total;
    state_.scored = 0;
    state_.score = {};
    return total / static_cast<float>(size);
  }

  MLPFLEET_DEVICE float penalty_sum() {
    settle();
    return total_penalty();
  }
  MLPFLEET_DEVICE static void record(int epoch, const EpochLoss& loss) {
    if (thread() == 0) job().history[epoch] = loss;
  }
  MLPFLEET_DEVICE static void save() { exchange_kept(true); }
  MLPFLEET_DEVICE static void restore() { exchange_kept(false); }

  MLPFLEET_DEVICE void settle() {
    if (backlog_ > 0) clear_backlog(backlog_);
    backlog_ = 0;
  }
  [[nodiscard]] MLPFLEET_DEVICE bool is_paused() const { return paused_; }

 private:
  /// The state waits in shared memory during a pass, which needs the registers. Barriers must lie
  /// between these two calls, either way round.
  MLPFLEET_DEVICE void park() const {
    if (thread() == 0) block().job.state = state_;
  }
  MLPFLEET_DEVICE void unpark() { state_ = job().state; }

  /// Tries on chip if the last pass would have fitted there. Returns whether this one did.
  MLPFLEET_DEVICE bool run_forward(const DataView& data, const Batch& batch, bool keeps_rows) {
    if (crowding_ <= block().ring_capacity) {
      crowding_ = forward<true>(data.inputs, batch, backlog_, keeps_rows);
      if (crowding_ <= block().ring_capacity) return true;
    }
    crowding_ = forward<false>(data.inputs, batch, backlog_, keeps_rows);
    return false;
  }

  FleetState& state_;
  int crowding_;
  int backlog_ = 0;
  bool has_advanced_ = false;
  bool paused_ = false;
};

}  // namespace mlpfleet::kernels::gpu

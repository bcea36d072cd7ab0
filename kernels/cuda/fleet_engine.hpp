#pragma once

// Lets the training loop drive a block. Every thread runs the loop, so all of them reach every
// barrier together. Its state is in shared memory, because the passes need all the registers.

#include <cstdint>

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_dormant.hpp"
#include "kernels/cuda/fleet_packing.hpp"
#include "kernels/cuda/fleet_passes.hpp"
#include "kernels/cuda/fleet_plan.hpp"
#include "kernels/cuda/fleet_proof.hpp"
#include "kernels/cuda/samples.hpp"
#include "kernels/training_loop.hpp"

namespace mlpfleet::kernels::gpu {

/// Copies the whole parameters to or from the kept ones, which have `Shape`'s layout.
inline MLPFLEET_DEVICE_CALL void exchange_kept(bool save) {
  for (int layer = 0; layer < job().layers; ++layer) {
    const int inputs = level(layer).width;
    const int outputs = level(layer + 1).width;
    float* const ours = whole_parameters(level(layer)).weights;
    float* const kept = in_global(job().kept) + level(layer).parameters;
    for (int index = thread(); index < (inputs + 1) * outputs; index += threads()) {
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

/// Of the whole parameters. The units' shares pass through the array of peaks.
inline MLPFLEET_DEVICE_CALL float total_penalty() {
  for (int layer = warp(); layer < job().layers; layer += warps()) {
    const int inputs = level(layer).width;
    const int outputs = level(layer + 1).width;
    for (int unit = lane(); unit < outputs; unit += kWarp) {
      const float* const weights = whole_parameters(level(layer)).weights + unit;
      highest_in(level(layer + 1))[unit] = unit_penalty(
          weights, inputs, outputs, weights[inputs * outputs], penalty_sum_of(job().plan.settings));
    }
  }
  __syncthreads();
  float total = 0;
  for (int unit = level(1).units; thread() == 0 && unit < job().units; ++unit)
    total += highest_in(level(0))[unit];
  return total;
}

/// Turns the outputs into gradients, a thread to each sample, and lists their losses from `place`
/// on.
MLPFLEET_DEVICE void compute_losses(const DataView& data, int place) {
  const Rows last = level(job().layers).rows();
  const Head head = job().head;
  const int columns = block().strips.value * kStrip;
  MLPFLEET_ROLLED
  for (int column = threads() - 1 - thread(); column < columns; column += threads()) {
    float* const outputs = address_of(last.values + cell_offset(last, 0, column));
    const float loss = column_loss(head, DataView(data), Batch(block().batch), column, [=](int k) {
      return outputs + (k * kStrip + (k >> 2) * (kCell - 4 * kStrip));
    });
    if (column < block().batch.count) losses()[place + column] = loss;
  }
}

/// A barrier, before which the first warp plans anew if need be.
template <class Plan>
MLPFLEET_DEVICE void plan_for(Plan plan) {
  if (uniform_warp() == 0) {
    __syncwarp();
    if (block().plan != plan()) make_plan(plan());
  }
  __syncthreads();
}

/// Whether a review follows the current pass. A job starts with all its units active, and a new one
/// changes fast, so the first periods are short.
MLPFLEET_DEVICE bool is_review_due() {
  const int passes = block().passes;
  return job().skip_dead_units && ((passes & (passes - 1)) == 0 || passes % kReviewPeriod == 0);
}

/// Takes the block's batch forward, and leaves its losses and gradients. If it has left out a unit
/// that may not be 0, it returns false.
inline MLPFLEET_DEVICE_CALL bool try_forward(const DataView& data, int place, bool before_review) {
  forward(data);
  compute_losses(data, place);
  return __syncthreads_or(job().skip_dead_units && mark_needed_units(before_review)) == 0;
}

/// One warp adds to the state in shared memory.
MLPFLEET_DEVICE void add_training_loss() {
  const int count = block().batch.count;
  float loss = 0;
  MLPFLEET_ROLLED
  for (int first = 0; first < count; first += kSumBlock) {
    loss += sum_of_block(losses() + first, smaller(kSumBlock, count - first));
  }
  if (lane() == 0) block().job.state.training_loss.add(loss);
}

/// On the block's batch, whose step is the last in the backlog.
inline MLPFLEET_DEVICE_CALL void take_step() {
  for (;;) {
    plan_for([] { return strips_of(block().batch.count); });
    if (try_forward(job().training, 0, is_review_due())) break;
    revise_active_units(Revision::admission, block().backlog - 1);
  }
  if (uniform_warp() == 0) add_training_loss();
  backward();
  if (is_review_due()) {
    settle_dead_columns();
    revise_active_units(Revision::review, block().backlog);
  }
  if (block().backlog == kFleetBacklog || !job().defer_dormant_weights) clear_backlog();
}

/// Adds the losses of the next block of samples to the score, in passes as large as the plan
/// allows.
inline MLPFLEET_DEVICE_CALL void score_block(DataPart split) {
  const auto data = [split]() -> const DataView& {
    return split == DataPart::training ? job().training : job().validation;
  };
  FleetState& state = block().job.state;
  const std::size_t left = data().size - state.scored;
  const int count = left < kSumBlock ? static_cast<int>(left) : kSumBlock;
  MLPFLEET_ROLLED
  for (int place = 0; place < count;) {
    plan_for([] { return kScoring; });
    // Only a job that has just been loaded needs a review here.
    const bool reviews = job().skip_dead_units && block().passes == 0;
    if (thread() == 0)
      block().batch = {state.scored + place, smaller(block().strips.value * kStrip, count - place)};
    __syncthreads();
    if (!try_forward(data(), place, reviews)) {
      revise_active_units(Revision::admission, 0);
      continue;
    }
    place += block().batch.count;
    if (!reviews) continue;
    if (thread() == 0) block().passes = 1;
    revise_active_units(Revision::review, 0);
  }
  const float sum = uniform_warp() == 0 ? sum_of_block(losses(), count) : 0.0F;
  if (thread() == 0) {
    state.score.add(sum);
    state.scored += count;
  }
  __syncthreads();
}

/// Brings the whole parameters up to date.
MLPFLEET_DEVICE void make_whole() {
  settle_dead_columns();
  clear_backlog();
  move_layers(Move::unpack, true);
}

MLPFLEET_DEVICE bool time_is_up() { return nanoseconds() >= block().deadline; }

struct FleetEngine {
  MLPFLEET_DEVICE static bool leads() { return thread() == 0; }
  MLPFLEET_DEVICE static bool agree(bool answer) { return __syncthreads_or(answer) != 0; }

  MLPFLEET_DEVICE static bool should_pause() {
    const bool pauses = leads() && time_is_up() && block().has_advanced;
    if (leads()) block().has_advanced = true;
    if (pauses) block().is_paused = true;
    return agree(pauses);
  }

  MLPFLEET_DEVICE static void step(const Step& step) {
    if (leads()) {
      block().rules[0] = step.update;
      block().rules[1] = step.update.for_biases();
      block().step_sizes[block().backlog++] = step.update.step.step_size;
      block().batch = step.batch;
      ++block().passes;
    }
    take_step();
  }

  MLPFLEET_DEVICE static float take_training_loss_sum() {
    return leads() ? take(block().job.state.training_loss) : 0;
  }

  /// The pass over the training data is the loop's last act, and the loop comes straight back to it
  /// when called again. So that one may pause, whatever the size of the data.
  MLPFLEET_DEVICE static float mean_loss(DataPart split) {
    const DataView& data = split == DataPart::training ? job().training : job().validation;
    FleetState& state = block().job.state;
    while (state.scored < data.size) {
      if (split == DataPart::training && should_pause()) return 0;
      score_block(split);
    }
    __syncthreads();
    if (!leads()) return 0;
    state.scored = 0;
    return take(state.score) / static_cast<float>(data.size);
  }

  MLPFLEET_DEVICE static float penalty_sum() {
    make_whole();
    return total_penalty();
  }
  MLPFLEET_DEVICE static void record(int epoch, const EpochLoss& loss) {
    job().history[epoch] = loss;
  }
  MLPFLEET_DEVICE static void save() { exchange_kept(true); }
  MLPFLEET_DEVICE static void restore() {
    exchange_kept(false);
    move_layers(Move::pack, true);
  }

 private:
  MLPFLEET_DEVICE static float take(CompensatedSum& sum) {
    const float total = sum.total;
    sum = {};
    return total;
  }
};

}  // namespace mlpfleet::kernels::gpu

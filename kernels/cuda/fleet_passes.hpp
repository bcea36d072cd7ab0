#pragma once

// The forward and backward passes, in rounds with a barrier between them. In each round some warps
// take a strip of samples through one or more layers. The others share a list of tasks that do not
// depend on those products, or on each other.

#include "kernels/batch.hpp"
#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_product.hpp"
#include "kernels/cuda/fleet_proof.hpp"
#include "kernels/cuda/fleet_update.hpp"
#include "kernels/cuda/samples.hpp"

namespace mlpfleet::kernels::gpu {

/// So many warps, the first of the block, fetch what the next round needs.
inline constexpr int kFetchers = 4;

MLPFLEET_DEVICE void start_staging(const Level& inputs, const Level& outputs, int part, int parts) {
  const Divisor octets = outputs.octets;
  const int quads = inputs.core.place.is_on_chip() ? (inputs.active + 1) * 2 * octets.value : 0;
  const float* const from = packed_parameters().weights + inputs.packed;
  float* const to = address_of<true>(inputs.core.place);
  MLPFLEET_ROLLED
  for (int first = 4 * kWarp * part; first < quads; first += 4 * kWarp * parts) {
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int quad = first + i * kWarp + lane();
      copy_if<4>(quad < quads, to + 4 * (quad + octets.quotient(quad >> 1)), from + 4 * quad);
    }
  }
}

MLPFLEET_DEVICE void start_recalling(const Level& spilled) {
  if (spilled.spill == 0 || !spilled.recalled.is_on_chip()) return;
  constexpr int kStride = 4 * kFetchers * kWarp;
  const int floats = level_floats(spilled.active, block().strips.value);
  const float* const from = in_global(job().memory) + spilled.spill;
  float* const to = address_of<true>(spilled.recalled);
  MLPFLEET_ROLLED
  for (int first = 4 * static_cast<int>(fresh_thread()); first < floats; first += 4 * kStride) {
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i)
      copy_if<4>(first + i * kStride < floats, to + first + i * kStride,
                 from + first + i * kStride);
  }
}

/// A warp takes one cell at a time.
MLPFLEET_DEVICE void gather_inputs(const DataView& data) {
  const Level& first = level(0);
  const int strips = block().strips.value;
  const int width = first.width;
  MLPFLEET_ROLLED
  for (int task = rank(); task < strips * cells_for(width); task += warps()) {
    const int input = 4 * block().strips.quotient(task);
    const int column = (task - input / 4 * strips) * kStrip + lane();
    const std::size_t sample = sample_in(block().batch, column);
    const float* const from = in_global(data.inputs) + sample * width + input;
    if (input == 0) prefetch_targets(job().head, data, sample);
    float* const to = address_of(first.values) + cell_offset(first, input, column);
    float loaded[4];
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) loaded[i] = input + i < width ? from[i] : 1.0F;
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) to[i * kStrip] = loaded[i];
  }
}

/// Calls `run(layer, its task)` for task number `task` of some layers. Each lane asks whether one
/// layer's tasks all lie before it.
template <Task Kind, class Run>
MLPFLEET_DEVICE void run_task(int first, int task, Run run) {
  const int own_end = level(smaller(first + 1 + lane(), job().layers)).first_task[Kind];
  task += level(first).first_task[Kind];
  const Level* const layer = &level(first + __popc(__ballot_sync(kAllLanes, own_end <= task)));
  run(layer, task - layer->first_task[Kind]);
}

/// A barrier, after which all that was being fetched has arrived.
MLPFLEET_DEVICE void end_round() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// The takers have a layer each. If all warps wait for a single one, they share it.
MLPFLEET_DEVICE void start_staging(Layers layers, int turn, int takers, bool all_wait = false) {
  const bool shares = all_wait && layers.end - layers.first == 1;
  MLPFLEET_ROLLED
  for (int layer = layers.first + (shares ? 0 : turn); layer < layers.end; layer += takers) {
    start_staging(level(layer), level(layer + 1), shares ? turn : 0, shares ? takers : 1);
  }
}

template <Direction Way, bool OnChip>
MLPFLEET_DEVICE void multiply_strip(Layers layers, int strip, int part, int parts) {
  constexpr bool kForward = Way == Direction::forward;
  constexpr int kOnward = kForward ? 1 : -1;
  const Level* const last = &level(job().layers - 1);
  const Level* const end = &level(kForward ? layers.end : layers.first);
  const Level* from = &level(kForward ? layers.first : layers.end);
  const int me = lane();
  Rows terms = from->rows();
  Rows results = from[kOnward].rows();
  Core core = from[kForward ? 0 : -1].core;
  MLPFLEET_ROLLED
  while (from != end) {
    const Product<Way, OnChip> product{terms, results, core,
                                       strip, me,      from == last ? -kUnbounded : 0.0F};
    from += kOnward;
    // The next layer's description arrives during this one's product.
    const Level* const ahead = from == end ? from - kOnward : from;
    terms = results;
    results = ahead[kOnward].rows();
    core = ahead[kForward ? 0 : -1].core;
    product.run(part, parts);
    __syncwarp();
  }
}

/// The warps of the lowest ranks take a strip each through the layers. A warp reads only what it
/// wrote itself, unless the round has one layer.
template <Direction Way>
MLPFLEET_DEVICE void multiply_layers(Layers layers, const Round& round, int task) {
  const Divisor strips = block().strips;
  MLPFLEET_ROLLED
  do {
    const int part = strips.quotient(task);
    if (round.is_on_chip) {
      multiply_strip<Way, true>(layers, task - part * strips.value, part, round.parts);
    } else {
      multiply_strip<Way, false>(layers, task - part * strips.value, part, round.parts);
    }
  } while ((task += warps()) < round.products);
}

MLPFLEET_DEVICE void survey_cells(const Level* layer, int task) {
  if (layer == &level(0)) {
    survey<false, true>(*layer, task);
  } else {
    layer->values.is_on_chip() ? survey<true, false>(*layer, task)
                               : survey<false, false>(*layer, task);
  }
}

/// Takes the block's batch as far as the last level's values.
MLPFLEET_DEVICE void forward(const DataView& data) {
  const int me = rank();
  const int fetcher = warps() - 1 - me;
  start_staging(ForwardRound{0}.multiplied(), fetcher, warps(), true);
  gather_inputs(data);
  MLPFLEET_ROLLED
  for (ForwardRound layers{0}; layers.exists(); ++layers.number) {
    const Round round = level(layers.number).forward;
    // A warp that takes a strip through several layers has enough to do.
    const int takers =
        layers.count > 1 && 2 * round.products <= warps() ? warps() - round.products : warps();
    end_round();
    if (round.fetches && fetcher < kFetchers) start_staging(layers.fetched(), fetcher, kFetchers);
    if (me < round.products) multiply_layers<Direction::forward>(layers.multiplied(), round, me);
    const int turn = (me - round.products) & (warps() - 1);
    if (turn >= smaller(takers, round.tasks)) continue;
    const int dead = layers.multiplied().tasks(kDeadUpdate);
    MLPFLEET_ROLLED
    for (int task = block().owes_dead_columns ? turn : dead + turn; task < round.tasks;
         task += takers) {
      if (task < dead) {
        run_task<kDeadUpdate>(layers.multiplied().first, task, [](const Level* layer, int own) {
          update_dead_columns(*layer, own);
        });
      } else {
        run_task<kSurvey>(layers.surveyed().first, task - dead,
                          [](const Level* layer, int own) { survey_cells(layer, own); });
      }
    }
  }
  __syncthreads();
  if (thread() == 0) block().owes_dead_columns = false;
}

/// For when no forward pass follows a step.
inline MLPFLEET_DEVICE_CALL void settle_dead_columns() {
  int task = uniform_warp();
  MLPFLEET_ROLLED
  for (int layer = 0; block().owes_dead_columns && layer < job().layers; ++layer) {
    const int tasks = dead_column_tasks(level(layer));
    MLPFLEET_ROLLED
    for (; task < tasks; task += warps()) update_dead_columns(level(layer), task);
    task -= tasks;
  }
  __syncthreads();
  if (thread() == 0) block().owes_dead_columns = false;
}

/// Of each tile it takes `Size` rows or columns, from `first` on.
template <bool OnChip, int Size>
MLPFLEET_DEVICE void update_tiles(const Level* layer, int task, int first) {
  if (layer->in_sequence) {
    update_in_sequence<OnChip, Size>(layer[0], layer[1], task, first);
  } else {
    update_interleaved<OnChip, Size>(layer[0], layer[1], task, first);
  }
}

MLPFLEET_DEVICE void update_core(int first, int task, bool halves) {
  run_task<kCoreUpdate>(first, halves ? task >> 1 : task, [=](const Level* layer, int own) {
    if (!halves) return update_tiles<true, 4>(layer, own, 0);
    const bool on_chip = (layer[0].recalled.code | layer[1].gradients.code) >= 0;
    on_chip ? update_tiles<true, 2>(layer, own, 2 * (task & 1))
            : update_tiles<false, 2>(layer, own, 2 * (task & 1));
  });
}

/// From the last level's gradients to the updated parameters. While some warps take the gradients
/// back through a round's layers, the others update the layers whose gradients are complete.
MLPFLEET_DEVICE void backward() {
  MLPFLEET_ROLLED
  for (int number = 0; BackwardRound{number}.exists(); ++number) {
    const BackwardRound layers{number};
    const Round round = level(number).backward;
    const int me = rank();
    end_round();
    if (const int fetcher = warps() - 1 - me; round.fetches && fetcher < kFetchers) {
      start_staging(layers.staged(), fetcher, kFetchers);
      MLPFLEET_ROLLED
      for (int index = layers.fetched().first; index < layers.fetched().end; ++index)
        start_recalling(level(index));
    }
    if (me < round.products) multiply_layers<Direction::backward>(layers.multiplied(), round, me);
    if (round.waits) __syncthreads();
    MLPFLEET_ROLLED
    for (int task = (me - round.products) & (warps() - 1); task < level(number).backward.tasks;
         task += warps()) {
      // Read anew, since the updates leave no registers for more than these two counters.
      update_core(larger(BackwardRound{number}.top, 0), task, level(number).backward.halves);
    }
  }
  if (thread() == 0) {
    block().owes_dead_columns = true;
    block().owed_step_size = block().rules[0].step.step_size;
  }
  __syncthreads();
}

}  // namespace mlpfleet::kernels::gpu

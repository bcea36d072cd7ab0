#pragma once

// The forward pass over live units, two barriers to a layer. The first warp plans the layer: it
// lists the live inputs, wakes their weights, and proves what outputs it can dead. Then each warp
// computes a panel of the others over all samples, so it learns by itself which of them are live.

#include "kernels/batch.hpp"
#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/fleet_dormant.hpp"
#include "kernels/cuda/samples.hpp"

namespace mlpfleet::kernels::gpu {

/// The network's own inputs may be negative, so they need both bounds.
template <bool OnChip>
MLPFLEET_DEVICE void measure_inputs(const RowStack<OnChip>& stack, int samples) {
  const auto higher = [](float a, float b) { return fmaxf(a, b); };
  const auto lower = [](float a, float b) { return fminf(a, b); };
  MLPFLEET_ROLLED
  for (int input = 0; input < level(0).width; ++input) {
    const float* const row = stack[1 + input];
    float high = row[0];
    float low = high;
    MLPFLEET_ROLLED
    for (int sample = lane(); sample < samples; sample += kWarp) {
      high = higher(high, row[sample]);
      low = lower(low, row[sample]);
    }
    high = across_lanes(high, higher);
    low = across_lanes(low, lower);
    if (lane() == 0) {
      highest()[input] = high;
      block().lowest_inputs[input] = low;
    }
  }
}

/// Drops the units that came out as 0 on the whole batch, with their peaks. Returns those left. As
/// on the CPU, one stays, so that a wholly dead layer does not hide an infinite input.
MLPFLEET_DEVICE int drop_dead_units(const Level& inputs) {
  Placed* const units = units_of(inputs);
  int live = 0;
  MLPFLEET_ROLLED
  for (int first = 0; first < inputs.rows; first += kWarp) {
    const bool exists = first + lane() < inputs.rows;
    const Placed unit = exists ? units[first + lane()] : Placed{};
    const float peak = exists ? highest()[first + lane()] : 0.0F;
    const int place = append_place(peak != 0, live);
    __syncwarp();
    if (peak != 0) {
      units[place] = unit;
      highest()[place] = peak;
    }
  }
  return larger(live, smaller(inputs.rows, 1));
}

/// Bounds two units' inputs from above, by taking each live input at the end of its range that the
/// weight favours. Rounding is monotonic and the sum has the forward pass's own order, so the bound
/// holds in floating point too. Weights are loaded many at a time, as each load is a trip to L2.
MLPFLEET_DEVICE void bound_units(int layer, int live, const int (&units)[2], float (&bounds)[2]) {
  constexpr int kAhead = 16;
  const Level& inputs = level(layer);
  const int outputs = level(layer + 1).width;
  const Placed* const terms = units_of(inputs);
  const float* const weights = parameters_of(inputs).weights;
  MLPFLEET_UNROLL
  for (int c = 0; c < 2; ++c) bounds[c] = weights[inputs.width * outputs + units[c]];
  MLPFLEET_ROLLED
  for (int first = 0; first < live; first += kAhead) {
    float loaded[kAhead][2];
    MLPFLEET_UNROLL
    for (int i = 0; i < kAhead; ++i) {
      const int row = terms[smaller(first + i, live - 1)].unit * outputs;
      MLPFLEET_UNROLL
      for (int c = 0; c < 2; ++c) loaded[i][c] = weights[row + units[c]];
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < kAhead; ++i) {
      const int term = smaller(first + i, live - 1);
      const float high = highest()[term];
      // A peak that is not finite makes both ends so, and then nothing is proved.
      const float low = layer == 0 ? block().lowest_inputs[term] : 0 * high;
      MLPFLEET_UNROLL
      for (int c = 0; c < 2; ++c) {
        const Scalar weight = first + i < live ? loaded[i][c] : 0.0F;
        bounds[c] = fma(weight, if_positive(weight, high, low), bounds[c]).value;
      }
    }
  }
}

template <bool OnChip>
MLPFLEET_DEVICE_CALL void plan_layer(int layer, int samples, int backlog) {
  const RowStack<OnChip> stack;
  Level& inputs = level(layer);
  Level outputs = level(layer + 1);
  const bool skips = job().skip_dead_units;
  const bool proves =
      skips && layer + 1 < job().layers && (layer > 0 || inputs.width <= kBoundedInputs);

  if (layer == 0 && proves) measure_inputs(stack, samples);
  const int live = layer > 0 && skips ? drop_dead_units(inputs) : inputs.rows;
  __syncwarp();
  if (layer > 0 && skips) wake(layer, live, backlog);

  outputs.bottom = inputs.bottom + inputs.rows;
  outputs.first_slot = stack.wrapped(inputs.first_slot + inputs.rows);
  outputs.rows = 0;
  MLPFLEET_ROLLED
  for (int first = 0; first < outputs.width; first += 2 * kWarp) {
    const int unit = first + lane();
    const int last = outputs.width - 1;
    float bounds[2] = {1, 1};
    if (proves) {
      bound_units(layer, live, {smaller(unit, last), smaller(unit + kWarp, last)}, bounds);
    }
    MLPFLEET_UNROLL
    for (int c = 0; c < 2; ++c) {
      const bool open = unit + c * kWarp <= last && !(bounds[c] <= 0);
      const int place = append_place(open, outputs.rows);
      if (open) units_of(outputs)[place] = placed(unit + c * kWarp, stack.row_of(outputs, place));
    }
  }
  outputs.live = outputs.rows;
  __syncwarp();
  if (lane() == 0) {
    units_of(inputs)[live] = placed(inputs.width, 0);
    inputs.live = live;
    level(layer + 1) = outputs;
  }
}

template <int Rows, bool OnChip>
MLPFLEET_DEVICE_CALL void forward_panels(int layer, int samples, bool keeps_rows) {
  const RowStack<OnChip> stack;
  const Level inputs = level(layer);
  const Level outputs = level(layer + 1);
  const Placed* const units = units_of(outputs);
  const float* const weights = parameters_of(inputs).weights;
  const float floor = layer + 1 < job().layers ? 0.0F : -kUnbounded;
  for (int first = uniform_warp() * Rows; first < outputs.rows; first += kFleetWarps * Rows) {
    const auto unit = [&](int r) { return units[smaller(first + r, outputs.rows - 1)]; };
    // As unsigned integers, magnitudes keep their order and NaNs come above them.
    unsigned peaks[Rows] = {};
    MLPFLEET_ROLLED
    for (int strip = 0; strip < samples; strip += kStrip) {
      const int sample = strip + 4 * lane();
      Quad sums[Rows];
      MLPFLEET_UNROLL
      for (int r = 0; r < Rows; ++r) {
        sums[r] = broadcast(weights[inputs.width * outputs.width + unit(r).unit]);
      }
      add_strip_products(stack, sample, units_of(inputs), inputs.live,
                         weights + unit(lane() % Rows).unit, outputs.width, sums);
      MLPFLEET_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (first + r >= outputs.rows) break;
        float* const to = stack[unit(r).row] + sample;
        if (OnChip && keeps_rows && first + r >= stack.free_rows(outputs)) {
          Quad::load(to).store(stack.displaced(outputs, first + r) + sample);
        }
        const Quad values = at_least(floor, sums[r]);
        values.store(to);
        MLPFLEET_UNROLL
        for (int i = 0; i < 4; ++i) {
          const unsigned magnitude = reinterpret_bits<unsigned>(values[i]) & 0x7fffffffU;
          peaks[r] = magnitude > peaks[r] ? magnitude : peaks[r];
        }
      }
    }
    MLPFLEET_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const unsigned peak = largest_in_warp(peaks[r]);
      if (lane() == r && first + r < outputs.rows) {
        highest()[first + r] = reinterpret_bits<float>(peak);
      }
    }
  }
}

/// Returns the most rows that two adjacent levels took, and stops at once if the stack cannot hold
/// that many. It can then start again off chip: waking a unit twice does no harm.
template <bool OnChip>
MLPFLEET_DEVICE_CALL int forward(const float* data, Batch batch, int backlog, bool keeps_rows) {
  const RowStack<OnChip> stack;
  const int samples = round_up(batch.count, kStrip);
  const int inputs = level(0).width;
  MLPFLEET_ROLLED
  for (int column = thread(); column < samples; column += kFleetThreads) {
    const float* const sample = in_global(data) + sample_in(batch, column) * inputs;
    MLPFLEET_UNROLL_BY(4)
    for (int input = 0; input < inputs; ++input) stack[1 + input][column] = sample[input];
  }
  __syncthreads();

  int crowding = 0;
  for (int layer = 0; layer < job().layers; ++layer) {
    if (uniform_warp() == 0) plan_layer<OnChip>(layer, samples, backlog);
    __syncthreads();
    const int rows = level(layer + 1).rows;
    crowding = larger(crowding, level(layer).rows + rows);
    if (crowding > stack.capacity) break;
    if (OnChip && suits_half_panels(rows)) {
      forward_panels<kPanel / 2, OnChip>(layer, samples, keeps_rows);
    } else {
      forward_panels<kPanel, OnChip>(layer, samples, keeps_rows);
    }
    __syncthreads();
  }
  return crowding;
}

}  // namespace mlpfleet::kernels::gpu

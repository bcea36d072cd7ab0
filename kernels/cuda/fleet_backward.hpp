#pragma once

// The backward pass and the update, fused, with one barrier to a layer. Everything that concerns
// one input of a layer lies in one row: its weights' gradient, its own gradient and its weights'
// update. So a warp takes a panel of rows through all three, in that order, and waits for no other.

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/warp_dots.hpp"
#include "kernels/summation.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels::gpu {

/// Up to `Rows` live inputs of a layer, the last of which may be its bias.
template <int Rows, bool OnChip>
class BackwardPanel {
 public:
  MLPFLEET_DEVICE BackwardPanel(int layer, int first)
      : inputs_(level(layer)),
        outputs_(level(layer + 1)),
        parameters_(parameters_of(inputs_)),
        width_(outputs_.width),
        units_(units_of(inputs_) + first),
        rows_(smaller(Rows, inputs_.live + 1 - first)),
        weight_rows_(smaller(Rows, inputs_.live - first)),
        gradients_(in_shared<float>(job().layout.gradients) + warp() * kPanel * job().widest) {}

  /// Adds to the warp's gradients, which are all 0 between panels.
  MLPFLEET_DEVICE void weight_gradients(int count) const {
    const Placed* const outputs = units_of(outputs_);
    const int live = outputs_.live;
    const bool in_sequence = sums_in_sequence(inputs_.width, width_, count);
    const auto emit = [&](int r, int c, float sum) {
      if (r < rows_ && c < live) gradients_[r * width_ + outputs[c].unit] += sum;
    };
    MLPFLEET_ROLLED
    for (int first = 0; first < count; first += kSumBlock) {
      const int samples = smaller(kSumBlock, count - first);
      const auto left = [&](int r) { return stack_[unit(r).row] + first; };
      const auto right = [&](int c) { return stack_[outputs[smaller(c, live - 1)].row] + first; };
      MLPFLEET_ROLLED
      for (int column = 0; column < live;) {
        if (in_sequence) {
          sequential_dots<Rows, Rows / 2>(left, right, column, samples, emit);
          column += Rows / 2 * kWarp;
        } else {
          interleaved_dots<Rows>(left, right, column, samples, emit);
          column += kInterleavedColumns;
        }
      }
    }
    __syncwarp();
  }

  /// Overwrites the ReLUs' values with the gradient at their inputs.
  MLPFLEET_DEVICE void input_gradients(int samples) const {
    if (weight_rows_ == 0) return;
    const float* const weights = parameters_.weights + unit(lane() % Rows).unit * width_;
    MLPFLEET_ROLLED
    for (int strip = 0; strip < samples; strip += kStrip) {
      const int sample = strip + 4 * lane();
      Quad sums[Rows] = {};
      add_strip_products(stack_, sample, units_of(outputs_), outputs_.live, weights, 1, sums);
      MLPFLEET_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (r >= weight_rows_) break;
        float* const at = stack_[units_[r].row] + sample;
        gated(Quad::load(at), sums[r]).store(at);
      }
    }
  }

  /// Two rows by two warps' width of parameters. A lane loads its four at once, so they share one
  /// trip to L2.
  struct Patch {
    int column;
    int offsets[2];
    Parameter parameters[2][2];
  };

  [[nodiscard]] MLPFLEET_DEVICE Patch load(int row, int first_column) const {
    Patch patch{first_column + lane()};
    MLPFLEET_UNROLL
    for (int r = 0; r < 2; ++r) {
      patch.offsets[r] = unit(row + r).unit * width_ + patch.column;
      const ParameterRows at = parameters_ + patch.offsets[r];
      MLPFLEET_UNROLL
      for (int c = 0; c < 2; ++c) {
        if (patch.column + c * kWarp < width_)
          patch.parameters[r][c] = Parameter::load(at + c * kWarp);
      }
    }
    return patch;
  }

  /// `patch` is the first, which the caller has loaded ahead.
  MLPFLEET_DEVICE void update(Patch patch, int backlog) const {
    const Update weight_rule = block().rule;
    MLPFLEET_ROLLED
    for (int row = 0, column = 0;;) {
      MLPFLEET_UNROLL
      for (int r = 0; r < 2; ++r) {
        if (row + r >= rows_) break;
        Update rule = weight_rule;
        if (row + r == weight_rows_) rule.step.penalty = weight_rule.for_biases().step.penalty;
        const ParameterRows at = parameters_ + patch.offsets[r];
        float* const gradients = gradients_ + (row + r) * width_ + patch.column;
        MLPFLEET_UNROLL
        for (int c = 0; c < 2; ++c) {
          if (patch.column + c * kWarp >= width_) break;
          patch.parameters[r][c].update(gradients[c * kWarp], rule);
          patch.parameters[r][c].store(at + c * kWarp);
          gradients[c * kWarp] = 0;
        }
      }
      column += 2 * kWarp;
      if (column >= width_) {
        column = 0;
        row += 2;
      }
      if (row >= rows_) break;
      patch = load(row, column);
    }
    if (lane() < weight_rows_) {
      steps_applied(inputs_)[units_[lane()].unit] = static_cast<std::uint16_t>(backlog + 1);
    }
    __syncwarp();
  }

 private:
  [[nodiscard]] MLPFLEET_DEVICE Placed unit(int r) const { return units_[smaller(r, rows_ - 1)]; }

  RowStack<OnChip> stack_;
  const Level& inputs_;
  const Level& outputs_;
  ParameterRows parameters_;
  int width_;
  const Placed* units_;
  int rows_;
  int weight_rows_;
  float* gradients_;
};

template <int Rows, bool OnChip>
MLPFLEET_DEVICE void backward_panels(int layer, int count, int backlog) {
  for (int first = uniform_warp() * Rows; first <= level(layer).live; first += kFleetWarps * Rows) {
    const BackwardPanel<Rows, OnChip> panel(layer, first);
    panel.weight_gradients(count);
    // Loaded early, so that it arrives while the inputs' gradient is computed.
    const auto patch = panel.load(0, 0);
    if (layer > 0) panel.input_gradients(round_up(count, kStrip));
    panel.update(patch, backlog);
  }
}

/// Pops a level: starts to copy back the rows that it displaced, behind the next layer's work.
MLPFLEET_DEVICE void fetch_displaced(const RowStack<true>& stack, const Level& popped, int count) {
  MLPFLEET_ROLLED
  for (int index = stack.free_rows(popped) + warp(); index < popped.rows; index += kFleetWarps) {
    float* const to = stack[stack.row_of(popped, index)] + 4 * lane();
    const float* const from = stack.displaced(popped, index) + 4 * lane();
    MLPFLEET_ROLLED
    for (int strip = 0; strip < count; strip += kStrip) {
      __pipeline_memcpy_async(to + strip, from + strip, sizeof(Quad));
    }
  }
  __pipeline_commit();
}

/// Expects the gradient in the last level's rows.
template <bool OnChip>
MLPFLEET_DEVICE void backward(int count, int backlog) {
  for (int layer = job().layers - 1; layer >= 0; --layer) {
    if constexpr (OnChip) {
      if (layer + 2 <= job().layers) {
        const RowStack<true> stack;
        const Level& popped = level(layer + 2);
        fetch_displaced(stack, popped, count);
        if (popped.bottom + popped.rows - level(layer).bottom > stack.capacity) {
          __pipeline_wait_prior(0);  // This very layer needs some of them.
          __syncthreads();
        }
      }
    }
    if (OnChip && suits_half_panels(level(layer).live + 1)) {
      backward_panels<kPanel / 2, OnChip>(layer, count, backlog);
    } else {
      backward_panels<kPanel, OnChip>(layer, count, backlog);
    }
    if constexpr (OnChip) __pipeline_wait_prior(0);
    __syncthreads();
  }
}

}  // namespace mlpfleet::kernels::gpu

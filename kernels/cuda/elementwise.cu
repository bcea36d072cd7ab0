// Everything in the wide path that is not a tiled product. wide_arguments.hpp says what each does.

#include <cstddef>

#include "kernels/cuda/parameters.hpp"
#include "kernels/cuda/samples.hpp"
#include "kernels/cuda/warp_dots.hpp"
#include "kernels/cuda/wide_arguments.hpp"

namespace mlpfleet::kernels::gpu {

MLPFLEET_DEVICE std::ptrdiff_t grid_thread() {
  return std::ptrdiff_t{blockIdx.x} * Elementwise::kThreads + thread();
}

/// A column of a member's rows, as `SampleRows` wants it.
struct SampleColumn {
  float* first;
  std::ptrdiff_t stride;
  MLPFLEET_DEVICE SampleColumn(const Stacked<float>& rows, int column)
      : first(rows.row(member(), 0) + column), stride(rows.stride) {}
  MLPFLEET_DEVICE float* operator()(int row) const { return first + row * stride; }
};

MLPFLEET_DEVICE void run(const InterleavedGradient& task) {
  constexpr int kRows = InterleavedGradient::kRows;
  static_assert(InterleavedGradient::kColumns == kInterleavedColumns);
  const LayerSize& size = task.size;
  const int tile = static_cast<int>(grid_thread() / kWarp);
  const int tiles_across = divide_up(size.outputs, kInterleavedColumns);
  const int first_input = tile / tiles_across * kRows;
  if (first_input > size.inputs) return;
  const int first = static_cast<int>(blockIdx.z) * kSumBlock;
  float* const gradients = task.gradients.row(member(), blockIdx.z);
  interleaved_dots<kRows>(
      [&](int r) {
        const int input = first_input + r;
        return input < size.inputs ? task.inputs.row(member(), input) + first : task.ones;
      },
      [&](int unit) { return task.deltas.row(member(), smaller(unit, size.outputs - 1)) + first; },
      tile % tiles_across * kInterleavedColumns, smaller(kSumBlock, size.samples - first),
      [&](int r, int unit, float sum) {
        const int input = first_input + r;
        if (unit >= size.outputs || input > size.inputs) return;
        gradients[input < size.inputs ? unit * size.inputs + input : size.weights() + unit] = sum;
      });
}

MLPFLEET_DEVICE void run(const UpdateLayer& task) {
  const std::ptrdiff_t index = grid_thread();
  if (index >= task.size.parameters()) return;
  const ParameterRows at = task.parameters.at + (member() * task.parameters.member_stride + index);
  Parameter parameter = Parameter::load(at);
  float gradient = task.gradients.row(member(), 0)[index];
  for (int block = 1; block < task.blocks; ++block) {
    gradient += task.gradients.row(member(), block)[index];
  }
  if (task.sums != nullptr) {
    task.sums[index] += gradient;
    return;
  }
  const Update rule = task.parameters.passes[member()].step.update;
  parameter.update(gradient, index < task.size.weights() ? rule : rule.for_biases());
  parameter.store(at);
}

MLPFLEET_DEVICE void run(const SetPass& task) {
  if (thread() == 0) *task.to = task.pass;
}

MLPFLEET_DEVICE void run(const NextPass& task) {
  if (grid_thread() >= task.members) return;
  MemberPass& pass = task.passes[grid_thread()];
  if (pass.next != nullptr) pass = *pass.next;
}

MLPFLEET_DEVICE void run(const LoadRows& task) {
  const std::ptrdiff_t unit = grid_thread() / task.rows.stride;
  const std::ptrdiff_t sample = grid_thread() % task.rows.stride;
  if (unit >= task.width) return;
  task.rows.row(0, unit)[sample] = sample < task.count ? task.from[sample * task.width + unit] : 0;
}

MLPFLEET_DEVICE void run(const StoreRows& task) {
  const std::ptrdiff_t sample = grid_thread() / task.width;
  if (sample >= task.count) return;
  task.to[grid_thread()] = task.rows.row(0, grid_thread() % task.width)[sample];
}

MLPFLEET_DEVICE void run(const GatherInputs& task) {
  const int column = static_cast<int>(grid_thread());
  if (column >= task.samples) return;
  const MemberPass& pass = task.passes[member()];
  const float* const sample = pass.data.inputs + sample_in(pass.step.batch, column) * task.inputs;
  const int first = static_cast<int>(blockIdx.z) * GatherInputs::kInputs;
  float values[GatherInputs::kInputs];
  MLPFLEET_UNROLL
  for (int i = 0; i < GatherInputs::kInputs; ++i) {
    values[i] = sample[smaller(first + i, task.inputs - 1)];
  }
  MLPFLEET_UNROLL
  for (int i = 0; i < GatherInputs::kInputs; ++i) {
    if (first + i < task.inputs) task.rows.row(member(), first + i)[column] = values[i];
  }
}

MLPFLEET_DEVICE void run(const BatchLoss& task) {
  const MemberPass& pass = task.passes[member()];
  const int column = static_cast<int>(grid_thread());
  auto* const losses = in_shared<float>();
  if (column < task.samples) {
    losses[thread()] = column_loss(task.head, pass.data, pass.step.batch, column,
                                   SampleColumn(task.outputs, column));
  }
  __syncthreads();
  if (warp() != 0) return;
  const int first = column - thread();
  const float sum = sum_of_block(losses, smaller(kSumBlock, pass.step.batch.count - first));
  if (lane() == 0) pass.loss_sums[blockIdx.x] = sum;
}

MLPFLEET_DEVICE void run(const Predict& task) {
  const int column = static_cast<int>(grid_thread());
  if (column >= task.samples) return;
  const SampleRows<SampleColumn> rows{SampleColumn(task.outputs, column)};
  predictions<Scalar>(task.head, rows, task.logarithms);
  float* const results = task.results + std::ptrdiff_t{column} * task.head.outputs;
  for (int k = 0; k < task.head.outputs; ++k) results[k] = rows.result(k).value;
}

MLPFLEET_DEVICE void run(const UnitPenalties& task) {
  const std::ptrdiff_t unit = grid_thread();
  if (unit >= task.size.outputs) return;
  const float bias = task.weights.row(member(), task.size.outputs)[unit];
  task.results.row(member(), 0)[unit] =
      unit_penalty(task.weights.row(member(), unit), task.size.inputs, 1, bias,
                   task.passes[member()].step.update.penalty_sum());
}

MLPFLEET_DEVICE void run(const AddBiases& task) {
  const auto quad = static_cast<int>(grid_thread());
  const int quads_per_row = task.size.samples / 4;
  const int unit = quad / quads_per_row;
  if (unit >= task.size.outputs) return;
  float* const at = task.values.row(member(), unit) + quad % quads_per_row * 4;
  const float bias = task.biases.row(member(), 0)[unit];
  Quad values = Quad::load(at);
  MLPFLEET_UNROLL
  for (int i = 0; i < 4; ++i) values[i] += bias;
  at_least(task.floor, values).store(at);
}

MLPFLEET_DEVICE void run(const GateAndSum& task) {
  const std::ptrdiff_t unit = grid_thread() / kWarp;
  if (unit >= task.size.outputs) return;
  float* const deltas = task.deltas.row(member(), unit);
  float sum = 0;
  for (int sample = 4 * lane(); sample < task.size.samples; sample += 4 * kWarp) {
    Quad values = Quad::load(deltas + sample);
    if (task.gates.data != nullptr) {
      values = gated(Quad::load(task.gates.row(member(), unit) + sample), values);
      values.store(deltas + sample);
    }
    sum += fold(values.values);
  }
  sum = across_lanes(sum, [](float a, float b) { return a + b; });
  if (lane() == 0) task.sums.row(member(), 0)[unit] = sum;
}

MLPFLEET_DEVICE void run(const MultiplyAdds& task) {
  constexpr int kChains = 8;
  Scalar chains[kChains];
  MLPFLEET_UNROLL
  for (int i = 0; i < kChains; ++i) chains[i] = static_cast<float>(thread() + i);
  for (int round = 0; round < task.rounds; ++round) {
    MLPFLEET_UNROLL
    for (int i = 0; i < MultiplyAdds::kPerRound; ++i) {
      chains[i % kChains] = fma(chains[i % kChains], task.factor, 1.0F);
    }
  }
  if (const float sum = fold(chains).value; sum < 0) *task.unused = sum;
}

/// One column of the caller's buffers.
struct CallerColumn {
  const SoftmaxCrossEntropy& operation;
  std::ptrdiff_t column;

  template <class Float>
  [[nodiscard]] MLPFLEET_DEVICE Float& at(const MatrixView<Float>& matrix, int k) const {
    return matrix.data[k * matrix.stride + column];
  }
  [[nodiscard]] MLPFLEET_DEVICE Scalar output(int k) const { return at(operation.logits, k); }
  [[nodiscard]] MLPFLEET_DEVICE Scalar result(int k) const { return at(operation.gradient, k); }
  MLPFLEET_DEVICE void set_result(int k, Scalar value) const {
    at(operation.gradient, k) = value.value;
  }
  /// The host cannot check labels without waiting for the stream. One that is no class gives NaNs.
  [[nodiscard]] MLPFLEET_DEVICE Scalar target(int k) const {
    if (operation.labels == nullptr) return at(operation.targets, k);
    const int label = operation.labels[column];
    if (label < 0 || label >= operation.logits.rows) return reinterpret_bits<float>(0x7fc00000);
    return one_hot(Scalar(static_cast<float>(label)), k);
  }
};

MLPFLEET_DEVICE void run(const Single<SoftmaxCrossEntropy>& task) {
  const ConstMatrix& logits = task.operation.logits;
  const CallerColumn rows{task.operation, grid_thread()};
  if (rows.column >= logits.columns) return;
  const Scalar scale = 1.0F / static_cast<float>(logits.columns);
  task.operation.losses[rows.column] = softmax_cross_entropy(rows, logits.rows, scale).value;
}

MLPFLEET_DEVICE void run(const Single<AdamUpdate>& task) {
  const AdamUpdate& update = task.operation;
  const std::ptrdiff_t index = grid_thread();
  if (index >= static_cast<std::ptrdiff_t>(update.size)) return;
  const ParameterRows at =
      ParameterRows{update.weights, update.first_moment, update.second_moment} + index;
  Parameter parameter = Parameter::load(at);
  parameter.update(update.gradient[index], {coefficients_of(update.step)});
  parameter.store(at);
}

template Kernel<InterleavedGradient> kernel_for();
template Kernel<UpdateLayer> kernel_for();
template Kernel<SetPass> kernel_for();
template Kernel<NextPass> kernel_for();
template Kernel<LoadRows> kernel_for();
template Kernel<StoreRows> kernel_for();
template Kernel<GatherInputs> kernel_for();
template Kernel<BatchLoss> kernel_for();
template Kernel<Predict> kernel_for();
template Kernel<UnitPenalties> kernel_for();
template Kernel<AddBiases> kernel_for();
template Kernel<GateAndSum> kernel_for();
template Kernel<MultiplyAdds> kernel_for();
template Kernel<Single<SoftmaxCrossEntropy>> kernel_for();
template Kernel<Single<AdamUpdate>> kernel_for();

}  // namespace mlpfleet::kernels::gpu

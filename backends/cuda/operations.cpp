// The single operations, on the caller's device buffers and stream. They only enqueue work.

#include <initializer_list>

#include "backends/checks.hpp"
#include "backends/cuda/setup.hpp"

namespace mlpfleet::backends::gpu {
namespace {

template <class Float>
Stacked<Float> alone(const MatrixView<Float>& matrix) {
  return {matrix.data, matrix.stride};
}

class DeviceOperations final : public Operations {
 public:
  explicit DeviceOperations(const Setup& setup)
      : card_(setup.cards.front()), tile_rows_(setup.tuning.tile_rows) {}

  void run(const DenseForward& op, void* stream) const override {
    check_operation(op);
    const Call call(*card_, stream, {op.weights.data, op.bias, op.inputs.data, op.outputs.data});
    const LayerSize size{op.inputs.rows, op.weights.rows, op.inputs.columns};
    const kernels::gpu::WideForwardProduct product{size,
                                                   alone(op.weights),
                                                   {op.bias},
                                                   alone(op.inputs),
                                                   alone(op.outputs),
                                                   op.relu ? 0.0F : -kUnbounded};
    launch_tiled(call.stream, product, size.outputs, size.samples, {}, tile_rows_);
  }

  void run(const DenseBackward& op, void* stream) const override {
    check_operation(op);
    const Call call(*card_, stream,
                    {op.weights.data, op.inputs.data, op.output_gradient.data,
                     op.weight_gradient.data, op.bias_gradient, op.input_gradient.data});
    const LayerSize size{op.inputs.rows, op.weights.rows, op.inputs.columns};
    if (op.weight_gradient.data != nullptr || op.bias_gradient != nullptr) {
      // The tiles of the first input sum the biases' gradient.
      const int inputs = op.weight_gradient.data != nullptr ? size.inputs : 1;
      const kernels::gpu::WideWeightGradientProduct to_weights{{inputs, size.outputs, size.samples},
                                                               alone(op.output_gradient),
                                                               alone(op.inputs),
                                                               alone(op.weight_gradient),
                                                               {op.bias_gradient}};
      launch_tiled(call.stream, to_weights, size.outputs, inputs, {}, tile_rows_);
    }
    if (op.input_gradient.data == nullptr) return;
    const kernels::gpu::WideInputGradientProduct to_inputs{
        size, alone(op.weights), alone(op.output_gradient),
        alone(op.relu_inputs ? op.inputs : ConstMatrix{}), alone(op.input_gradient)};
    launch_tiled(call.stream, to_inputs, size.inputs, size.samples, {}, tile_rows_);
  }

  void run(const SoftmaxCrossEntropy& op, void* stream) const override {
    using Kernel = kernels::gpu::Single<SoftmaxCrossEntropy>;
    check_operation(op);
    const Call call(*card_, stream,
                    {op.logits.data, op.labels, op.targets.data, op.losses, op.gradient.data});
    call.stream.launch(Kernel{{}, op}, blocks_for<Kernel>(op.logits.columns));
  }

  void run(const AdamUpdate& op, void* stream) const override {
    using Kernel = kernels::gpu::Single<AdamUpdate>;
    check_operation(op);
    const Call call(*card_, stream, {op.weights, op.gradient, op.first_moment, op.second_moment});
    call.stream.launch(Kernel{{}, op}, blocks_for<Kernel>(op.size));
  }

 private:
  /// A kernel that touched the host's memory would end all CUDA work in the caller's process.
  struct Call {
    CurrentCard current;
    Stream stream;

    Call(const Card& card, void* handle, std::initializer_list<const void*> buffers)
        : current(card.index()), stream(card, static_cast<cudaStream_t>(handle)) {
      for (const void* const buffer : buffers) {
        if (buffer != nullptr && card.memory_of(buffer) == cudaMemoryTypeUnregistered) {
          throw InvalidInput("a buffer is not in the memory of " + card.title() +
                             "; for buffers on the host, take a CPU backend");
        }
      }
    }
  };

  std::shared_ptr<const Card> card_;
  int tile_rows_;
};

}  // namespace

std::unique_ptr<Operations> make_device_operations(const Setup& setup) {
  return std::make_unique<DeviceOperations>(setup);
}

}  // namespace mlpfleet::backends::gpu

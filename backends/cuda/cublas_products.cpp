// The baseline: three strided-batched fp32 products a layer, with one kernel of glue after each.

#include <memory>
#include <string>

#include "backends/cuda/cublas_library.hpp"
#include "backends/cuda/products.hpp"

namespace mlpfleet::backends::gpu {
namespace {

class CublasProducts final : public Products {
 public:
  CublasProducts(const Stream& stream, DeviceArena& arena) : stream_(stream) {
    cublasHandle_t handle = nullptr;
    check(library_.create(&handle));  // Its default mode computes fp32 products without TF32.
    handle_ = {handle, [index = stream.card().index()](cublasHandle_t finished) {
                 const CurrentCard current(index);
                 cublas().destroy(finished);
               }};
    // Without a workspace it allocates inside every graph. Setting the stream resets the workspace.
    constexpr std::size_t kWorkspace = 32 << 20;
    check(library_.set_stream(handle, stream.handle()));
    check(library_.set_workspace(handle, arena.make<char>(kWorkspace), kWorkspace));
  }

  void forward(const LayerPass& layer) const override {
    using Kernel = kernels::gpu::AddBiases;
    const LayerSize& size = layer.size;
    multiply(layer.members, size.outputs, size.samples, size.inputs, {layer.weights()},
             {layer.inputs}, layer.outputs);
    stream_.launch(
        Kernel{{}, size, layer.biases(), layer.outputs, layer.floor()},
        {blocks_for<Kernel>(std::size_t{1} * size.outputs * size.samples / 4), layer.members});
  }

  void backward(const LayerPass& layer, const LayerGradients& gradients) const override {
    using Kernel = kernels::gpu::GateAndSum;
    const LayerSize& size = layer.size;
    const Stacked<float>& scratch = gradients.parameters;
    stream_.launch(Kernel{{},
                          size,
                          layer.is_hidden ? layer.outputs : Stacked<float>{},
                          gradients.deltas,
                          {scratch.data + size.weights(), 0, scratch.member_stride}},
                   {blocks_for<Kernel>(size.outputs, kernels::gpu::kWarp), layer.members});
    if (gradients.input_deltas.data != nullptr) {
      multiply(layer.members, size.inputs, size.samples, size.outputs,
               {layer.weights(), CUBLAS_OP_T}, {gradients.deltas}, gradients.input_deltas);
    }
    if (gradients.use == kernels::GradientUse::none) return;
    multiply(layer.members, size.outputs, size.inputs, size.samples, {gradients.deltas},
             {layer.inputs, CUBLAS_OP_T}, {scratch.data, size.inputs, scratch.member_stride});
    launch_update(stream_, layer, gradients, 1);  // Now, while the gradient is in the L2 cache.
  }

 private:
  struct CublasOperand {
    Stacked<float> matrix;
    cublasOperation_t form = CUBLAS_OP_N;
  };

  /// c = a * b in row-major matrices, which is b * a in cuBLAS's column-major ones.
  void multiply(unsigned members, int rows, int columns, int depth, const CublasOperand& a,
                const CublasOperand& b, const Stacked<float>& c) const {
    const float one = 1;
    const float zero = 0;
    const auto stride = [](const Stacked<float>& of) { return static_cast<int>(of.stride); };
    if (members == 1) {  // Only this call may split the depth to fill the card.
      return check(library_.sgemm(handle_.get(), b.form, a.form, columns, rows, depth, &one,
                                  b.matrix.data, stride(b.matrix), a.matrix.data, stride(a.matrix),
                                  &zero, c.data, stride(c)));
    }
    check(library_.sgemm_batched(handle_.get(), b.form, a.form, columns, rows, depth, &one,
                                 b.matrix.data, stride(b.matrix), b.matrix.member_stride,
                                 a.matrix.data, stride(a.matrix), a.matrix.member_stride, &zero,
                                 c.data, stride(c), c.member_stride, static_cast<int>(members)));
  }

  void check(cublasStatus_t status) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    stream_.card().fail("failed in cuBLAS: " + std::string(library_.status_text(status)));
  }

  const Cublas& library_ = cublas();
  const Stream& stream_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace

ProductsMaker cublas_products() {
  return [](const Stream& stream, DeviceArena& arena) {
    return std::make_unique<CublasProducts>(stream, arena);
  };
}

}  // namespace mlpfleet::backends::gpu

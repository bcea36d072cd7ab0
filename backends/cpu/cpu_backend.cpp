#include "backends/cpu/cpu_backend.hpp"

#include "backends/checks.hpp"
#include "backends/cpu/cpu_network.hpp"
#include "backends/host/flush_denormals.hpp"
#include "backends/host/host_backend.hpp"
#include "support/shared_library.hpp"

namespace mlpfleet::backends {
namespace {

class CpuOperations final : public Operations {
 public:
  explicit CpuOperations(const kernels::KernelTable& kernels) : kernels_(kernels) {}

  void run(const DenseForward& operation, void* /*stream*/) const override {
    check_operation(operation);
    const FlushDenormals mode;
    kernels_.dense_forward(operation);
  }
  void run(const DenseBackward& operation, void* /*stream*/) const override {
    check_operation(operation);
    const FlushDenormals mode;
    kernels_.dense_backward(operation);
  }
  void run(const SoftmaxCrossEntropy& operation, void* /*stream*/) const override {
    check_operation(operation);
    if (operation.labels != nullptr) {
      check_labels(std::span(operation.labels, operation.logits.columns), operation.logits.rows,
                   "batch");
    }
    const FlushDenormals mode;
    kernels_.softmax_cross_entropy(operation);
  }
  void run(const AdamUpdate& operation, void* /*stream*/) const override {
    check_operation(operation);
    const FlushDenormals mode;
    kernels_.update_array({operation.weights, operation.first_moment, operation.second_moment},
                          operation.gradient, operation.size,
                          {kernels::coefficients_of(operation.step)});
  }

 private:
  const kernels::KernelTable& kernels_;
};

class CpuBackend final : public HostBackend {
 public:
  CpuBackend(const kernels::InstructionSet& set, const BackendOptions& options,
             std::string why_no_gpu)
      : HostBackend(*set.kernels, options.threads),
        set_(set),
        options_(options),
        why_no_gpu_(std::move(why_no_gpu)),
        operations_(*set.kernels) {}

  [[nodiscard]] std::string name() const override { return set_.name; }
  [[nodiscard]] std::string description() const override {
    return processor_name() + (why_no_gpu_.empty() ? "" : "; no GPU, as " + why_no_gpu_);
  }
  [[nodiscard]] std::string why_no_gpu() const override {
    if (why_no_gpu_.empty()) return "";
    return support::SharedLibrary::is_installed("libcuda.so.1") ? why_no_gpu_ : "";
  }
  [[nodiscard]] const Operations& operations() const override { return operations_; }

 private:
  [[nodiscard]] std::unique_ptr<HostNetwork> make_network(
      const NetworkRequest& request) const override {
    return make_cpu_network(*set_.kernels, options_, request);
  }

  kernels::InstructionSet set_;
  BackendOptions options_;
  std::string why_no_gpu_;
  CpuOperations operations_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const kernels::InstructionSet& set,
                                          const BackendOptions& options,
                                          const std::string& why_no_gpu) {
  return std::make_unique<CpuBackend>(set, options, why_no_gpu);
}

}  // namespace mlpfleet::backends

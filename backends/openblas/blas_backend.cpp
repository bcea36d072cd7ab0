#include "backends/openblas/blas_backend.hpp"

#include <utility>

#include "backends/cpu/processor.hpp"
#include "backends/host/host_backend.hpp"

namespace mlpfleet::backends {
namespace {

class BlasBackend final : public HostBackend {
 public:
  BlasBackend(std::string name, std::string description, const Blas& blas, int threads)
      : HostBackend(*fastest_instruction_set().kernels, threads),
        name_(std::move(name)),
        description_(std::move(description)),
        blas_(blas) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] const Operations& operations() const override {
    throw InvalidInput("the " + name_ + " baseline has no single operations");
  }

 private:
  [[nodiscard]] std::unique_ptr<HostNetwork> make_network(
      const NetworkRequest& request) const override {
    return make_blas_network(blas_, request);
  }

  std::string name_;
  std::string description_;
  const Blas& blas_;
};

}  // namespace

std::unique_ptr<Backend> make_blas_backend(std::string name, std::string description,
                                           const Blas& blas, int threads) {
  return std::make_unique<BlasBackend>(std::move(name), std::move(description), blas, threads);
}

}  // namespace mlpfleet::backends

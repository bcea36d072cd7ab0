#include "backends/openblas/openblas_backend.hpp"

#include <atomic>

#include "backends/cpu/processor.hpp"
#include "backends/openblas/blas_backend.hpp"
#include "backends/openblas/library.hpp"

namespace mlpfleet::backends {
namespace {

class OpenBlasProducts final : public Blas {
 public:
  void multiply(int rows, int columns, int depth, Operand a, Operand b, float* c,
                int c_stride) const override {
    const auto order = [](Operand operand) {
      return operand.transposed ? CblasTrans : CblasNoTrans;
    };
    if (columns == 1 && !a.transposed) {  // sgemm would pack the whole matrix for one use.
      library_.sgemv(CblasRowMajor, CblasNoTrans, rows, depth, 1, a.data, a.stride, b.data,
                     b.transposed ? 1 : b.stride, 0, c, c_stride);
    } else {
      library_.sgemm(CblasRowMajor, order(a), order(b), rows, columns, depth, 1, a.data, a.stride,
                     b.data, b.stride, 0, c, c_stride);
    }
  }

  /// OpenBLAS has one thread count for the whole process.
  void use_threads(int threads) const override {
    if (threads_ != threads && threads_.exchange(threads) != threads) library_.set_threads(threads);
  }

 private:
  const OpenBlas& library_ = openblas();
  mutable std::atomic<int> threads_ = 0;
};

}  // namespace

const Blas& openblas_products() {
  static const OpenBlasProducts products;
  return products;
}

BackendStatus openblas_status() {
  const OpenBlas& library = openblas();
  const bool usable = library.failure.empty();
  return {"openblas", true, usable, true,
          usable ? processor_name() + ", " + library.description : library.failure};
}

std::unique_ptr<Backend> make_openblas_backend(const BackendOptions& options) {
  return make_blas_backend("openblas", openblas_status().detail, openblas_products(),
                           options.threads);
}

}  // namespace mlpfleet::backends

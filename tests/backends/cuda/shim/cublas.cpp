// Column-major products in plain loops, with the argument rules that BLAS documents.

#include <cstddef>

#include "backends/cuda/cublas_library.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace,
                                     std::size_t /*bytes*/) {
  handle->has_workspace = workspace != nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an invalid value"; }

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_form,
                                         cublasOperation_t b_form, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long a_step, const float* b, int ldb,
                                         long long b_step, const float* beta, float* c, int ldc,
                                         long long c_step, int count) {
  const bool a_is_plain = a_form == CUBLAS_OP_N;
  const bool b_is_plain = b_form == CUBLAS_OP_N;
  if (!handle->has_workspace || *alpha != 1 || *beta != 0 || lda < (a_is_plain ? m : k) ||
      ldb < (b_is_plain ? k : n) || ldc < m) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto multiply = [=] {
    for (int batch = 0; batch < count; ++batch) {
      for (std::ptrdiff_t j = 0; j < n; ++j) {
        for (std::ptrdiff_t i = 0; i < m; ++i) {
          float sum = 0;
          for (std::ptrdiff_t l = 0; l < k; ++l) {
            sum += a[batch * a_step + (a_is_plain ? i + l * lda : l + i * lda)] *
                   b[batch * b_step + (b_is_plain ? l + j * ldb : j + l * ldb)];
          }
          c[batch * c_step + i + j * ldc] = sum;
        }
      }
    }
  };
  return shim::enqueue(handle->stream, multiply) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                                : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t a_form,
                              cublasOperation_t b_form, int m, int n, int k, const float* alpha,
                              const float* a, int lda, const float* b, int ldb, const float* beta,
                              float* c, int ldc) {
  return cublasSgemmStridedBatched(handle, a_form, b_form, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                   beta, c, ldc, 0, 1);
}

const mlpfleet::backends::gpu::Cublas& mlpfleet::backends::gpu::cublas() {
  static const Cublas library{"",
                              "emulated cuBLAS",
                              cublasCreate_v2,
                              cublasDestroy_v2,
                              cublasSetStream_v2,
                              cublasSetWorkspace_v2,
                              cublasSgemm_v2,
                              cublasSgemmStridedBatched,
                              cublasGetStatusString};
  return library;
}

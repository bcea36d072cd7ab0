#include "backends/cuda/cublas_library.hpp"

#include <stdexcept>

#include "support/shared_library.hpp"

namespace mlpfleet::backends::gpu {
namespace {

/// The loader's own search comes first, and then the toolkit that this was built with.
support::SharedLibrary open_cublas() {
  const std::string file = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  try {
    return support::SharedLibrary(file);
  } catch (const std::runtime_error&) {
    return support::SharedLibrary(MLPFLEET_CUDA_LIBRARY_DIR "/" + file);
  }
}

Cublas load_cublas() {
  try {
    const support::SharedLibrary library = open_cublas();
    const auto version = [&](libraryPropertyType part) {
      int number = 0;
      library.find<decltype(cublasGetProperty)>("cublasGetProperty")(part, &number);
      return std::to_string(number);
    };
#define MLPFLEET_FIND(name) library.find<decltype(name)>(#name)
    return {.description = "cuBLAS " + version(MAJOR_VERSION) + "." + version(MINOR_VERSION),
            .create = MLPFLEET_FIND(cublasCreate_v2),
            .destroy = MLPFLEET_FIND(cublasDestroy_v2),
            .set_stream = MLPFLEET_FIND(cublasSetStream_v2),
            .set_workspace = MLPFLEET_FIND(cublasSetWorkspace_v2),
            .sgemm = MLPFLEET_FIND(cublasSgemm_v2),
            .sgemm_batched = MLPFLEET_FIND(cublasSgemmStridedBatched),
            .status_text = MLPFLEET_FIND(cublasGetStatusString)};
#undef MLPFLEET_FIND
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace

const Cublas& cublas() {
  static const Cublas library = load_cublas();
  return library;
}

}  // namespace mlpfleet::backends::gpu

// Runs the GPU tests on a real card. Without one, each says that it was skipped.

#include <cuda_runtime.h>

#include <stdexcept>

#include "tests/backends/cuda/gpu_test.hpp"

#if defined(MLPFLEET_HAS_CUBLAS)
#include "backends/cuda/cublas_library.hpp"
#endif

namespace mlpfleet::testing {
namespace {

void require_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// compute-sanitizer guards the end. The offset tries an address that is aligned for floats only.
std::shared_ptr<void> allocate_managed(std::size_t bytes, Guard guard) {
  const std::size_t offset = guard == Guard::after ? sizeof(float) : 0;
  void* memory = nullptr;
  require_success(cudaMallocManaged(&memory, bytes + offset));
  return {static_cast<char*>(memory) + offset, [memory](void*) { cudaFree(memory); }};
}

// The other tests skip a card that cannot be opened, so a failed self-test must show here.
TEST(Card, OneThatIsPresentPassesItsSelfTest) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "there is no card";
  EXPECT_NO_THROW(make_backend("cuda"));
}

#if defined(MLPFLEET_HAS_CUBLAS)
TEST(Cublas, TheLibraryHasEveryFunctionThatTheBaselineCalls) {
  EXPECT_EQ(backends::gpu::cublas().failure, "");
}
#endif

}  // namespace

std::vector<Subject> subjects() {
  return gpu_subjects({.name = "card", .allocate = allocate_managed, .synchronise = [] {
                         require_success(cudaDeviceSynchronize());
                       }});
}

}  // namespace mlpfleet::testing

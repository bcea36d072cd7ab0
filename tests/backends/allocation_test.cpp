#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "tests/helpers/problems.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
TEST(Trainer, AllocatesNothingAfterConstruction) {
  GTEST_SKIP() << "a sanitizer has the allocator";
}
#else

namespace {
std::atomic<long> allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace mlpfleet::testing {

TEST(Trainer, AllocatesNothingAfterConstruction) {
  for (const int width : {8, 200}) {  // The wider one shares its layers between threads.
    const Job job = make_job({{3, width, width, 3}, 600, 64, Targets::quantiles, 1, true, true});
    const auto backend = make_backend("cpu", {.threads = 2});
    const auto trainer = backend->trainer(job.shape, job.parameters, job.settings);
    const std::span inputs(job.training.inputs, std::size_t{600} * 3);
    std::vector<float> outputs(inputs.size());
    std::vector<float> parameters = job.parameters;
    const std::span batch = std::span(outputs).first(std::size_t{64} * 3);
    std::vector<float> input_gradient(batch.size());

    const long before = allocations;
    const std::size_t held = mallinfo2().uordblks + mallinfo2().hblkhd;
    trainer->predict(inputs.first(3), batch.first(3));
    trainer->predict(inputs, outputs);
    trainer->step(slice(job.shape, job.training, 0, 64));
    for (const int passes : {1, 2}) {
      trainer->forward(inputs.first(batch.size()), batch);
      for (int pass = 0; pass < passes; ++pass) trainer->backward(batch, input_gradient);
      trainer->apply();
    }
    trainer->get_parameters(parameters);
    trainer->set_parameters(parameters);
    trainer->set_learning_rate(0);
    EXPECT_EQ(allocations, before);
    EXPECT_EQ(mallinfo2().uordblks + mallinfo2().hblkhd, held);
  }
}

}  // namespace mlpfleet::testing
#endif

#include "tests/backends/cuda/gpu_test.hpp"

namespace mlpfleet::testing {

std::vector<Subject> gpu_subjects(const Subject& card) {
  std::vector<Subject> all(3, card);
  all[0].name += "_cuda";
  all[0].make = [](const BackendOptions& options) { return make_backend("cuda", options); };
  all[1].name += "_cuda_wide";
  all[1].make = [](const BackendOptions& options) {
    return backends::gpu::make_cuda_backend(options, {.path = Path::wide});
  };
  all[2].name += "_cublas";
  all[2].make = [](const BackendOptions& options) { return make_backend("cublas", options); };
  all[2].baseline = true;
  return all;
}

Job thinning_job(const std::vector<int>& widths, std::size_t samples, int batch_size) {
  Job job = make_job({widths, samples, batch_size, Targets::labels, samples, true});
  job.settings.reshuffle = true;
  job.settings.learning_rate = 0.02F;
  job.settings.l1 = 0.002F;
  return job;
}

Job waking_job(const std::vector<int>& widths, int batch_size) {
  Job job = thinning_job(widths, std::size_t{9} * batch_size, batch_size);
  job.settings.max_epochs = 1;
  job.settings.reshuffle = false;
  const std::ptrdiff_t outlier = 6 * batch_size - 1;
  const_cast<float*>(job.training.inputs)[outlier * widths.front()] = 100;
  const_cast<float*>(job.validation.inputs)[0] = -100;
  return job;
}

std::vector<FitResult> cpu_results(const std::vector<Job>& jobs) {
  return fit_all(*make_backend("portable", {.threads = 1}), jobs);
}

::testing::AssertionResult have_same_bits(const std::vector<FitResult>& actual,
                                          const std::vector<FitResult>& expected) {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    if (bits_of(actual.at(index)) != bits_of(expected[index])) {
      return ::testing::AssertionFailure() << "job " << index << " differs";
    }
  }
  return ::testing::AssertionSuccess();
}

std::vector<FitResult> fit_tuned(const std::vector<Job>& jobs, const Tuning& tuning,
                                 const BackendOptions& options) {
  return fit_all(*backends::gpu::make_cuda_backend(options, tuning), jobs);
}

INSTANTIATE_TEST_SUITE_P(Gpu, OnACard, ::testing::Values(subjects().front()),
                         ::testing::PrintToStringParamName());

}  // namespace mlpfleet::testing

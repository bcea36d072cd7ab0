#pragma once

// For the tests that run both on the emulated card and on a real one.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "backends/cuda/cuda_backend.hpp"
#include "tests/backends/contract/subject.hpp"
#include "tests/helpers/problems.hpp"

namespace mlpfleet::testing {

using backends::gpu::Path;
using backends::gpu::Tuning;

/// Each path of `cuda`, and `cublas`, on the card whose name and memory `card` gives.
std::vector<Subject> gpu_subjects(const Subject& card);

/// The thesis's kind of network in small: deep, with dead units and some that come and go.
Job thinning_job(const std::vector<int>& widths, std::size_t samples, int batch_size);

/// One epoch of nine steps, in which the first reviews drop a third of the units. Then an outlier
/// in the sixth batch fails the proofs of some units that stay 0, and wakes others.
Job waking_job(const std::vector<int>& widths, int batch_size);

std::vector<FitResult> cpu_results(const std::vector<Job>& jobs);
::testing::AssertionResult have_same_bits(const std::vector<FitResult>& actual,
                                          const std::vector<FitResult>& expected);
std::vector<FitResult> fit_tuned(const std::vector<Job>& jobs, const Tuning& tuning,
                                 const BackendOptions& options = {.threads = 1});

class OnACard : public Contract {};

}  // namespace mlpfleet::testing

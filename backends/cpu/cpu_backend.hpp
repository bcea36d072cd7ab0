#pragma once

#include <memory>
#include <string>

#include "backends/cpu/processor.hpp"
#include "mlpfleet/backend.hpp"

namespace mlpfleet::backends {

/// `options.threads` must be at least 1. `why_no_gpu` is for a backend that "auto" chose.
std::unique_ptr<Backend> make_cpu_backend(const kernels::InstructionSet& set,
                                          const BackendOptions& options,
                                          const std::string& why_no_gpu = "");

}  // namespace mlpfleet::backends

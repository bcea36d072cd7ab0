// Which backends exist, and which of them can run here.

#include <functional>
#include <string>
#include <vector>

#include "backends/cpu/cpu_backend.hpp"
#include "mlpfleet/backend.hpp"
#include "support/require.hpp"
#include "support/resources.hpp"

#if defined(MLPFLEET_HAS_CUDA)
#include "backends/cuda/cuda_backend.hpp"
#endif
#if defined(MLPFLEET_HAS_OPENBLAS)
#include "backends/openblas/openblas_backend.hpp"
#endif

namespace mlpfleet {
namespace backends {
namespace {

/// A status is found only when asked for, since that may load a library or start a driver.
struct BackendEntry {
  std::string name;
  bool baseline;
  std::function<BackendStatus(const BackendOptions&)> status;
  std::function<std::unique_ptr<Backend>(const BackendOptions&)> make = {};
};

BackendEntry not_built(const std::string& name, bool baseline, const std::string& needs) {
  return {name, baseline, [=](const BackendOptions&) {
            return BackendStatus{name, false, false, baseline, "not built; it needs " + needs};
          }};
}

BackendEntry cpu_entry(const kernels::InstructionSet& set) {
  if (set.kernels == nullptr) return not_built(set.name, false, set.needs);
  const auto status = [&set](const BackendOptions&) {
    return BackendStatus{
        set.name, true, set.supported, false,
        set.supported ? processor_name() : "this CPU is not " + std::string(set.needs)};
  };
  return {set.name, false, status,
          [&set](const BackendOptions& options) { return make_cpu_backend(set, options); }};
}

/// Whether a card can be used shows only by opening it.
[[maybe_unused]] BackendEntry gpu_entry(const std::string& name, bool baseline,
                                        const decltype(BackendEntry::make)& make) {
  const auto status = [=](const BackendOptions& options) {
    try {
      return BackendStatus{name, true, true, baseline, make(options)->description()};
    } catch (const InvalidInput& error) {
      return BackendStatus{name, true, false, baseline, error.what()};
    }
  };
  return {name, baseline, status, make};
}

BackendEntry cuda_entry([[maybe_unused]] bool shares_with_cpu = false) {
#if defined(MLPFLEET_HAS_CUDA)
  return gpu_entry("cuda", false, [=](const BackendOptions& options) {
    gpu::Tuning tuning = gpu::Tuning::from_environment();
    tuning.shares_with_cpu = shares_with_cpu && tuning.path == gpu::Path::automatic;
    return gpu::make_cuda_backend(options, tuning);
  });
#else
  return not_built("cuda", false, "the CUDA toolkit and MLPFLEET_CUDA");
#endif
}

/// Our own backends come slowest first.
std::vector<BackendEntry> entries() {
  std::vector<BackendEntry> all;
  for (const kernels::InstructionSet& set : kernels::instruction_sets())
    all.push_back(cpu_entry(set));
  all.push_back(cuda_entry());
#if defined(MLPFLEET_HAS_OPENBLAS)
  all.push_back({"openblas", true, [](const BackendOptions&) { return openblas_status(); },
                 make_openblas_backend});
#else
  all.push_back(not_built("openblas", true, "OpenBLAS and MLPFLEET_BASELINES"));
#endif
#if defined(MLPFLEET_HAS_CUBLAS)
  all.push_back(gpu_entry("cublas", true, gpu::make_cublas_backend));
#else
  all.push_back(not_built("cublas", true, "the CUDA toolkit and MLPFLEET_BASELINES"));
#endif
  return all;
}

}  // namespace
}  // namespace backends

int default_threads() { return support::usable_cores(); }

std::vector<BackendStatus> list_backends() {
  std::vector<BackendStatus> statuses;
  for (const auto& entry : backends::entries()) statuses.push_back(entry.status({.threads = 1}));
  return statuses;
}

std::unique_ptr<Backend> make_backend(std::string_view name, const BackendOptions& options) {
  BackendOptions resolved = options;
  if (resolved.threads == 0) resolved.threads = default_threads();
  require_between("the number of threads", resolved.threads, 1, support::kMaxThreads);

  if (name == "auto" && !options.devices.empty()) name = "cuda";
  const kernels::InstructionSet& fastest = backends::fastest_instruction_set();
  if (name == "cpu") return backends::make_cpu_backend(fastest, resolved);
  if (name == "auto") {
    const backends::BackendEntry cuda = backends::cuda_entry(true);
    const BackendStatus status = cuda.status(resolved);
    if (status.usable) return cuda.make(resolved);
    const std::string reason = (status.built ? "" : "the cuda backend was ") + status.detail;
    return backends::make_cpu_backend(fastest, resolved, reason);
  }
  std::string known = "auto, cpu";
  for (const backends::BackendEntry& entry : backends::entries()) {
    known += ", " + entry.name;
    if (entry.name != name) continue;
    const BackendStatus status = entry.status(resolved);
    if (status.usable) return entry.make(resolved);
    throw InvalidInput("backend '" + entry.name + "' cannot run here: " + status.detail);
  }
  throw InvalidInput("unknown backend '" + std::string(name) + "'; the backends are " + known);
}

}  // namespace mlpfleet

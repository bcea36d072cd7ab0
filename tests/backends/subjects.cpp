#include "backends/cpu/cpu_backend.hpp"
#include "tests/backends/contract/subject.hpp"

#if defined(MLPFLEET_EMULATE_AVX512)
namespace mlpfleet::kernels {
extern const KernelTable kEmulatedAvx512Kernels;
}
#endif

namespace mlpfleet::testing {

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  const auto add = [&](const std::string& name, bool baseline) {
    all.push_back({name, [=](const BackendOptions& options) { return make_backend(name, options); },
                   baseline});
  };
  for (const kernels::InstructionSet& set : kernels::instruction_sets()) {
    if (set.kernels != nullptr) add(set.name, false);
  }
  add("openblas", true);
#if defined(MLPFLEET_EMULATE_AVX512)
  all.push_back({"avx512_emulated", [](const BackendOptions& options) {
                   make_backend("avx2");  // Throws where the emulation cannot run.
                   return backends::make_cpu_backend(
                       {"avx512", "", &kernels::kEmulatedAvx512Kernels, true}, options);
                 }});
#endif
  return all;
}

}  // namespace mlpfleet::testing

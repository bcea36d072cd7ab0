#include "backends/cpu/processor.hpp"

#include <algorithm>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace mlpfleet::backends {

const kernels::InstructionSet& fastest_instruction_set() {
  const auto sets = kernels::instruction_sets();
  return *std::find_if(sets.rbegin(), sets.rend(), [](const auto& set) { return set.supported; });
}

std::string processor_name() {
#if defined(__x86_64__)
  constexpr unsigned kFirstNameLeaf = 0x80000002;
  unsigned words[13] = {};
  for (unsigned part = 0; part < 3; ++part) {
    unsigned* const at = words + std::size_t{4} * part;
    __get_cpuid(kFirstNameLeaf + part, at, at + 1, at + 2, at + 3);
  }
  std::string name = reinterpret_cast<const char*>(words);
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
#else
  return "AArch64 CPU";
#endif
}

}  // namespace mlpfleet::backends

#pragma once

#include <span>

#include "kernels/cpu/kernel_table.hpp"

namespace mlpfleet::kernels {

struct InstructionSet {
  const char* name;
  const char* needs;           ///< For people.
  const KernelTable* kernels;  ///< Null if it is for another architecture.
  bool supported;              ///< By this CPU and its operating system.
};

/// Slowest first. The list is in kernels/CMakeLists.txt.
std::span<const InstructionSet> instruction_sets();

}  // namespace mlpfleet::kernels

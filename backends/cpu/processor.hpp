#pragma once

#include <string>

#include "kernels/cpu/instruction_sets.hpp"

namespace mlpfleet::backends {

const kernels::InstructionSet& fastest_instruction_set();

/// The processor's own name for itself.
std::string processor_name();

}  // namespace mlpfleet::backends

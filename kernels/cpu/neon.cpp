#include "kernels/lanes/neon.hpp"

#include "kernels/cpu/instantiate.hpp"

namespace mlpfleet::kernels {

extern constinit const KernelTable kNeonKernels = instantiate<Neon>();

}  // namespace mlpfleet::kernels

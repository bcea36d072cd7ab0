#include "kernels/lanes/avx512.hpp"

#include "kernels/cpu/instantiate.hpp"

namespace mlpfleet::kernels {

extern constinit const KernelTable kAvx512Kernels = instantiate<Avx512>();

}  // namespace mlpfleet::kernels

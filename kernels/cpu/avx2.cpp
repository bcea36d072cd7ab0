#include "kernels/lanes/avx2.hpp"

#include "kernels/cpu/instantiate.hpp"

namespace mlpfleet::kernels {

extern constinit const KernelTable kAvx2Kernels = instantiate<Avx2>();

}  // namespace mlpfleet::kernels

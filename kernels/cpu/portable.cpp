#include "kernels/lanes/scalar.hpp"

#include "kernels/cpu/instantiate.hpp"

namespace mlpfleet::kernels {

extern constinit const KernelTable kPortableKernels = instantiate<Scalar>();

}  // namespace mlpfleet::kernels

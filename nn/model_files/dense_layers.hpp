#pragma once

#include "mlpfleet/network.hpp"
#include "nn/model_files/safetensors.hpp"

namespace mlpfleet::nn {

/// The widths and parameters in tensors named PREFIX N.weight and PREFIX N.bias, in the order of N:
/// our own layers.0, layers.1, or a PyTorch Sequential's 0, 2, 4. A missing bias is 0. Any other
/// tensor throws `InvalidInput`.
Network network_in(const TensorFile& file);

}  // namespace mlpfleet::nn

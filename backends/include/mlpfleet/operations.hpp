#pragma once

#include "mlpfleet/export.h"
#include "mlpfleet/operands.hpp"

namespace mlpfleet {

/// One backend's operations. Sizes that do not fit together throw `InvalidInput`. All are
/// thread-safe. On a GPU the buffers are the device's, and `stream` is a cudaStream_t.
class MLPFLEET_API Operations {
 public:
  virtual ~Operations() = default;
  virtual void run(const DenseForward& operation, void* stream = nullptr) const = 0;
  virtual void run(const DenseBackward& operation, void* stream = nullptr) const = 0;
  virtual void run(const SoftmaxCrossEntropy& operation, void* stream = nullptr) const = 0;
  virtual void run(const AdamUpdate& operation, void* stream = nullptr) const = 0;
};

}  // namespace mlpfleet

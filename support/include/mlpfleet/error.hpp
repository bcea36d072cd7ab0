#pragma once

#include <stdexcept>

#include "mlpfleet/export.h"

namespace mlpfleet {

/// The caller's arguments or data are at fault. Any other failure is another `std::exception`.
class MLPFLEET_API InvalidInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace mlpfleet

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlpfleet/train.hpp"

namespace mlpfleet::nn {

struct Split {
  std::vector<std::uint32_t> rows;  ///< The training rows in order, then the validation rows.
  std::size_t validation_rows = 0;
};

/// Holds out a random `fraction` of the different rows, or none if those are fewer than
/// `kMinValidationRows`. Given labels, it holds out that fraction of each class, but never all of
/// one. The copies of a row go wherever it goes, whatever their inputs of deviation 0 are.
Split split_rows(const Samples& samples, double fraction, std::uint64_t key,
                 const Scaling& of_inputs = {});

}  // namespace mlpfleet::nn

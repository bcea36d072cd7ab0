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

struct Folds {
  std::vector<std::uint32_t> rows;  ///< Fold after fold.
  std::vector<std::size_t> starts;  ///< Of each fold, and then the end of the last.
};

/// Deals the rows out at random to `count` folds, or with fewer rows to one each. Every fold gets
/// its share of each class. Copies stay together as in `split_rows`.
Folds deal_folds(const Samples& samples, std::size_t count, std::uint64_t key,
                 const Scaling& of_inputs);

}  // namespace mlpfleet::nn

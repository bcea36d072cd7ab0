#pragma once

// A sweep turns each variant, or each scenario, into one for each value of a key. Its name then
// ends in the word KEY=VALUE, by which the report knows it.

#include <string>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/design/document.hpp"

namespace mlpfleet::sim {

/// The swept key of an entry under [sweep].
std::string swept_key(const Entry& entry);

/// Throws `InvalidInput` with the entry's place.
void apply_sweep(const Entry& entry, Design& design);

}  // namespace mlpfleet::sim

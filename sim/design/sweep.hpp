#pragma once

// A sweep turns each variant, or each scenario, into one for each value of a key. Its name then
// ends in the word KEY=VALUE, by which the report knows it.

#include <span>
#include <string>
#include <vector>

#include "sim/design/design.hpp"
#include "sim/design/document.hpp"

namespace mlpfleet::sim {

/// The swept key of an entry under [sweep].
std::string swept_key(const Entry& entry);

/// A name without the words that sweeps add.
std::string unswept_name(std::string name);

/// What the entries under [sweep] make of one. Throws `InvalidInput` with an entry's place.
std::vector<Variant> swept(std::span<const Entry> sweeps, const Variant& variant);
std::vector<ScenarioDescription> swept(std::span<const Entry> sweeps,
                                       const ScenarioDescription& scenario);

}  // namespace mlpfleet::sim

#pragma once

#include <string>
#include <utility>

#include "mlpfleet/error.hpp"

namespace mlpfleet::backends {

inline void require(bool holds, const char* message) {
  if (!holds) throw InvalidInput(message);
}

void require_between(const char* what, auto value, auto lowest, auto highest) {
  if (std::cmp_less(value, lowest) || std::cmp_greater(value, highest)) {
    throw InvalidInput(std::string(what) + " must be from " + std::to_string(lowest) + " to " +
                       std::to_string(highest) + ", not " + std::to_string(value));
  }
}

/// Runs `work` for one of several jobs or tasks, and puts "job 3: " before any refusal.
auto naming_item(const char* kind, std::size_t index, std::size_t count, auto&& work) {
  try {
    return work();
  } catch (const InvalidInput& error) {
    if (count == 1) throw;
    throw InvalidInput(kind + (" " + std::to_string(index)) + ": " + error.what());
  }
}

}  // namespace mlpfleet::backends

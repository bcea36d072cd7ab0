#pragma once

// Checks of arguments. Each throws `InvalidInput`.

#include <string>
#include <utility>

#include "mlpfleet/error.hpp"

namespace mlpfleet {

inline void require(bool holds, const char* message) {
  if (!holds) throw InvalidInput(message);
}

void require_between(const char* what, auto value, auto lowest, auto highest) {
  if (std::cmp_less(value, lowest) || std::cmp_greater(value, highest)) {
    throw InvalidInput(std::string(what) + " must be from " + std::to_string(lowest) + " to " +
                       std::to_string(highest) + ", not " + std::to_string(value));
  }
}

void require_count(const char* what, auto given, auto expected) {
  if (std::cmp_equal(given, expected)) return;
  throw InvalidInput("expected " + std::to_string(expected) + " " + what + ", but got " +
                     std::to_string(given));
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

}  // namespace mlpfleet

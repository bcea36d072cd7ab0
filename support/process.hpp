#pragma once

// This process and its surroundings.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace mlpfleet::support {

/// Empty if it is not set.
std::string_view environment_variable(const char* name);
/// The number that a variable starts with, or 0.
long number_in_environment(const char* name);

int process_id();
std::string host_name();
/// Whether this machine has no process of that id.
bool has_ended(int process);

/// The width of the terminal, if the standard error stream is one.
std::optional<std::size_t> terminal_columns();

}  // namespace mlpfleet::support

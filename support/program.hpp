#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::support {

struct ProgramResult {
  bool succeeded = false;
  std::string output;
  std::string messages;  ///< Its standard error stream.
};

/// Runs a program from the PATH, without a shell. Nothing if it cannot be started.
std::optional<ProgramResult> run_program(std::vector<std::string> command, std::string_view input);

}  // namespace mlpfleet::support

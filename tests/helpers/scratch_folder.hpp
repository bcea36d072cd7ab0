#pragma once

#include <filesystem>
#include <string>

#include "support/files.hpp"

namespace mlpfleet::testing {

class ScratchFolder {
  support::TemporaryFolder folder_;

 public:
  ScratchFolder() : path(folder_.path()) {}
  std::string operator/(const std::string& name) const { return path / name; }

  const std::filesystem::path path;
};

}  // namespace mlpfleet::testing

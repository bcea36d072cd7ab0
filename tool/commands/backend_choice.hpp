#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mlpfleet/backend.hpp"
#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

/// --backend, --threads, --device and --dense, for every command that computes.
struct BackendChoice {
  std::string name = "auto";
  int threads = 0;
  std::vector<int> devices;
  bool dense = false;

  /// A command's own options, followed by these.
  std::vector<Option> after(std::vector<Option> own);
  [[nodiscard]] BackendOptions options() const;
  /// Says so if "auto" passes over a GPU.
  [[nodiscard]] std::unique_ptr<Backend> make() const;
};

/// "avx2 with 8 threads".
std::string describe(const Backend& backend);

}  // namespace mlpfleet::tool

#include "tool/commands/backend_choice.hpp"

#include <fmt/format.h>

namespace mlpfleet::tool {

std::vector<Option> BackendChoice::after(std::vector<Option> own) {
  own.push_back({"--backend", &name, "auto, cpu, or one of those that `mlpfleet backends` lists"});
  own.push_back({"--threads", &threads, "CPU threads; by default every core that may be used"});
  own.push_back({"--device", CommaList<int>{&devices}, "CUDA devices, such as 0,1"});
  own.push_back({"--dense", &dense, "Compute dead units too; slower, with the same results"});
  return own;
}

BackendOptions BackendChoice::options() const {
  return {.threads = threads, .skip_dead_units = !dense, .devices = devices};
}

std::unique_ptr<Backend> BackendChoice::make() const {
  std::unique_ptr<Backend> backend = make_backend(name.empty() ? "auto" : name, options());
  if (const std::string reason = backend->why_no_gpu(); !reason.empty()) {
    fmt::print(stderr, "mlpfleet: computing on the CPU, as {}\n", reason);
  }
  return backend;
}

std::string describe(const Backend& backend) {
  const int threads = backend.threads();
  return backend.name() + " with " + std::to_string(threads) +
         (threads == 1 ? " thread" : " threads");
}

}  // namespace mlpfleet::tool

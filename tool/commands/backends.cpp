#include <fmt/format.h>

#include "mlpfleet/backend.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"

namespace mlpfleet::tool {
namespace {

class BackendsCommand final : public Command {
 public:
  std::vector<Option> options() override { return {}; }

  void run(std::stop_token /*stop*/) override {
    for (const BackendStatus& backend : list_backends()) {
      const char* state = backend.usable ? "usable" : "not usable";
      fmt::print("{:<10}{:<12}{}{}\n", backend.name, state, backend.baseline ? "baseline; " : "",
                 backend.detail);
    }
    fmt::print("\nauto is {}\n", describe(*BackendChoice().make()));
  }
};

}  // namespace

std::unique_ptr<Command> make_backends_command() { return std::make_unique<BackendsCommand>(); }

}  // namespace mlpfleet::tool

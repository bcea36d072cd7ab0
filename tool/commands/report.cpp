#include "mlpfleet/backend.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/results.hpp"

namespace mlpfleet::tool {
namespace {

class ReportCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"DIR", &folder_, "The folder of a study, finished or not", kRequired}};
  }

  void run(std::stop_token stop) override { publish_report(folder_, default_threads(), stop); }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace mlpfleet::tool

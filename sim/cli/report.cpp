#include "mlpfleet/backend.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/results.hpp"

namespace mlpfleet::cli {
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

}  // namespace mlpfleet::cli

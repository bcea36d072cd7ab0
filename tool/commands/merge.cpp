#include "tool/cluster/merge.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "mlpfleet/backend.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/results.hpp"

namespace mlpfleet::tool {
namespace {

class MergeCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"DIR", &folders_, "The shards' folders, in any order", kRequired},
            {"--out", &out_, "The folder for the whole study", kRequired}};
  }

  void run(std::stop_token stop) override {
    const Merger merger({folders_.begin(), folders_.end()}, out_);
    Store store(out_, merger.design(), merger.baseline());
    merger.write(store);
    publish_results(store, default_threads(), stop);
    // A failure, so that no script takes a part of a study for the whole.
    if (const std::string missing = merger.missing(); !missing.empty()) {
      throw std::runtime_error(
          fmt::format("{} has all that the folders hold, but {}", out_, missing));
    }
  }

 private:
  std::vector<std::string> folders_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace mlpfleet::tool

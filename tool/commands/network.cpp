#include <fmt/format.h>

#include <cmath>

#include "mlpfleet/model_file.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/model_destination.hpp"
#include "tool/store/recovery.hpp"
#include "tool/store/results.hpp"

namespace mlpfleet::tool {
namespace {

/// With the column names of `mlpfleet sample`.
Model named_model(Network network) {
  Model model{std::move(network)};
  const Shape& shape = model.network.shape;
  for (int i = 1; i <= shape.inputs(); ++i) model.input_names.push_back(fmt::format("x{}", i));
  for (int k = 1; k <= shape.outputs(); ++k) model.output_names.push_back(std::to_string(k));
  name_targets(model, {shape.is_classifier() ? "label" : "y"});
  return model;
}

class NetworkCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return backend_.after({
        {"DIR", &folder_, "A study's folder", kRequired},
        {"--scenario", &key_.scenario, "As in the run's row of runs.csv", kRequired},
        {"--variant", &key_.variant, "Needed if the study has several"},
        {"--size", &key_.n, "The run's n", kRequired},
        {"--replication", &key_.replication, "Counted from 0, the default"},
        {"--out", &out_, "The model file to write, such as model.safetensors", kRequired},
    });
  }

  void run(std::stop_token stop) override {
    check_model_destination(out_);
    if (key_.variant.empty()) {
      const std::vector<sim::Variant> variants = read_header(folder_).design.variants;
      if (variants.size() > 1) {
        throw InvalidInput("the study has several variants; name one, as in --variant " +
                           variants.front().name);
      }
      key_.variant = variants.front().name;
    }
    if (auto kept = recover_network(folder_, key_, *backend_.make(), stop)) {
      if (std::isnan(kept->network.parameters.front())) {
        throw InvalidInput("that run overflowed in its first epoch, and has no network to save");
      }
      save_model(named_model(std::move(kept->network)), out_);
    }
  }

 private:
  std::string folder_;
  sim::RunKey key_;
  std::string out_;
  BackendChoice backend_;
};

}  // namespace

std::unique_ptr<Command> make_network_command() { return std::make_unique<NetworkCommand>(); }

}  // namespace mlpfleet::tool

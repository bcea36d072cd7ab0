#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "mlpfleet/error.hpp"
#include "nn/table/csv_writer.hpp"
#include "sim/scenario/description.hpp"
#include "sim/scenario/stream.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/scenario_choice.hpp"

namespace mlpfleet::tool {
namespace {

class SampleCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return choice_.before({{"--size", &size_, "The number of rows", kRequired},
                           {"--replication", &replication_,
                            "The rows are this replication's training set, counted from 0"}});
  }

  void run(std::stop_token stop) override {
    if (size_ < 1 || std::cmp_greater(size_, kMaxSamples)) {
      throw InvalidInput(fmt::format("--size must be from 1 to {}, not {}", kMaxSamples, size_));
    }
    if (replication_ < 0) throw InvalidInput("--replication must be 0 or more");
    const sim::Design design = choice_.load();
    const sim::Scenario scenario(design.scenarios.front());
    const std::uint64_t key = sim::stream_key(design.seed, scenario.description().name, size_,
                                              replication_, sim::Role::training);
    const bool regression = scenario.description().is_regression();
    const std::size_t dimension = scenario.dimension();
    const std::size_t outputs = scenario.outputs();

    nn::CsvWriter csv(std::cout);
    for (const std::string& name : sim::input_names(scenario.dimension())) csv.cell(name);
    csv.cell(regression ? "y" : "label");
    for (std::size_t k = 1; k <= outputs; ++k) csv.cell(regression ? "f" : fmt::format("p{}", k));
    csv.end_row();

    constexpr long kBlock = 4'096;
    for (long first = 0; first < size_ && !stop.stop_requested(); first += kBlock) {
      const sim::Dataset data =
          scenario.sample(key, std::min(kBlock, size_ - first), sim::Targets::sampled, first);
      const std::vector<double> truth = scenario.truth(data.inputs);
      for (std::size_t i = 0; i < data.size; ++i) {
        for (std::size_t j = 0; j < dimension; ++j) csv.cell(data.inputs[i * dimension + j]);
        regression ? csv.cell(data.targets[i]) : csv.cell(data.labels[i] + 1);
        for (std::size_t k = 0; k < outputs; ++k) csv.cell(truth[i * outputs + k]);
        csv.end_row();
      }
    }
  }

 private:
  ScenarioChoice choice_;
  long size_ = 0;
  long replication_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_sample_command() { return std::make_unique<SampleCommand>(); }

}  // namespace mlpfleet::tool

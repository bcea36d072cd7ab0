#pragma once

#include <memory>

#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

std::unique_ptr<Command> make_backends_command();
std::unique_ptr<Command> make_study_command();
std::unique_ptr<Command> make_merge_command();
std::unique_ptr<Command> make_network_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_bench_command();  ///< In bench/throughput.
std::unique_ptr<Command> make_rates_command();
std::unique_ptr<Command> make_search_command();
std::unique_ptr<Command> make_svb_command();
std::unique_ptr<Command> make_sample_command();
std::unique_ptr<Command> make_train_command();
std::unique_ptr<Command> make_predict_command();
std::unique_ptr<Command> make_evaluate_command();

/// In the order of the help.
inline const std::vector<CommandEntry> kCommands = {
    {"backends", "List the backends, and say which can run here", make_backends_command},
    {"study", "Run a simulation study, or resume one", make_study_command},
    {"merge", "Join the shards of a study", make_merge_command},
    {"network", "Save the network of one of a study's runs", make_network_command},
    {"report", "Write a study's report and figures again", make_report_command},
    {"rates", "Fit convergence rates to a table of runs", make_rates_command},
    {"search", "Tune the hyperparameters with TPE, or resume doing so", make_search_command},
    {"svb", "Estimate a scenario's small value bound", make_svb_command},
    {"sample", "Print a scenario's data as CSV", make_sample_command},
    {"train", "Train a network or an ensemble on a CSV file", make_train_command},
    {"predict", "Apply a saved model to a CSV file", make_predict_command},
    {"evaluate", "Score a saved model on a CSV file", make_evaluate_command},
    {"bench", "Compare the throughput of the backends", make_bench_command},
};

}  // namespace mlpfleet::tool

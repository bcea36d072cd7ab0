#pragma once

#include <vector>

#include "mlpfleet/settings.hpp"
#include "tool/commands/command.hpp"

namespace mlpfleet::tool {

/// A command's own options, followed by one for each setting: --learning-rate for learning_rate.
std::vector<Option> with_training_options(std::vector<Option> own, TrainingSettings& settings);

}  // namespace mlpfleet::tool

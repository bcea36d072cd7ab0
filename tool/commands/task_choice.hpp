#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "mlpfleet/error.hpp"
#include "mlpfleet/shape.hpp"
#include "nn/table/table.hpp"

namespace mlpfleet::tool {

/// The value of --task; nothing for "auto".
inline std::optional<TaskKind> task_named(const std::string& name) {
  if (name == "classification") return TaskKind::classification;
  if (name == "regression") return TaskKind::regression;
  if (name == "auto") return std::nullopt;
  throw InvalidInput("--task must be classification, regression or auto, not " + nn::quote(name));
}

/// With quantiles, a response y has the outputs y_q0.1, y_q0.5 and so on.
inline std::vector<std::string> names_of_outputs(const std::vector<std::string>& targets,
                                                 const Shape& shape) {
  if (shape.quantiles.empty()) return targets;
  std::vector<std::string> names;
  for (const std::string& target : targets) {
    for (const float level : shape.quantiles) names.push_back(fmt::format("{}_q{}", target, level));
  }
  return names;
}

}  // namespace mlpfleet::tool

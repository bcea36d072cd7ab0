#pragma once

#include <optional>
#include <string>

#include "mlpfleet/shape.hpp"

namespace mlpfleet::tool {

/// The value of --task; nothing for "auto".
inline std::optional<TaskKind> task_named(const std::string& name) {
  if (name == "auto") return std::nullopt;
  return static_cast<TaskKind>(choose("--task", kTaskNames, name));
}

}  // namespace mlpfleet::tool

#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "mlpfleet/shape.hpp"

namespace mlpfleet::tool {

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

#pragma once

// The text of runs.csv and rates.csv.

#include <span>
#include <string>

#include "sim/statistics/rates.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::tool {

std::string runs_csv(std::span<const sim::Run> runs);
std::string rates_csv(std::span<const sim::Rate> rates);

}  // namespace mlpfleet::tool

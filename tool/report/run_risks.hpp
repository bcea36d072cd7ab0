#pragma once

#include <vector>

#include "nn/table/table.hpp"
#include "sim/statistics/rates.hpp"

namespace mlpfleet::tool {

/// The runs of a CSV file with the columns scenario and n, at least one risk, and perhaps variant.
/// Throws `InvalidInput`, naming the place of a fault, such as a run that stands twice.
std::vector<sim::RunRisks> read_run_risks(const nn::Table& table);

}  // namespace mlpfleet::tool

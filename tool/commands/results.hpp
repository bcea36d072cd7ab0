#pragma once

#include <filesystem>
#include <stop_token>

#include "tool/store/outputs.hpp"
#include "tool/store/store.hpp"

namespace mlpfleet::tool {

/// Writes all that a folder derives from its database, and prints the rates beside the theory's.
/// A shard holds too little for rates, and gets runs.csv alone.
void publish_results(Store& store, int threads, const std::stop_token& stop);

/// Writes the same files, for a shard too, and while a study runs too. Says only where the report
/// is and what it lacks.
void publish_report(const std::filesystem::path& folder, int threads, const std::stop_token& stop);

void print_messages(const Rendering& rendering);

}  // namespace mlpfleet::tool

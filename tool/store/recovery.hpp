#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "mlpfleet/backend.hpp"
#include "sim/study/run.hpp"

namespace mlpfleet::tool {

/// The evaluated network of a finished run: the one that the folder keeps, or else the same one
/// trained again. Returns nothing after a stop request.
std::optional<sim::KeptNetwork> recover_network(const std::filesystem::path& folder,
                                                const sim::RunKey& key, const Backend& backend,
                                                std::stop_token stop = {});

}  // namespace mlpfleet::tool

#pragma once

#include <filesystem>

#include "mlpfleet/error.hpp"
#include "mlpfleet/model_file.hpp"
#include "nn/table/table.hpp"
#include "support/files.hpp"

namespace mlpfleet::tool {

/// Checks --out before the training, whose result would otherwise be lost.
inline void check_model_destination(const std::filesystem::path& out) {
  namespace fs = std::filesystem;
  if (!out.has_filename() || (fs::exists(out) && !fs::is_regular_file(out))) {
    throw InvalidInput("--out must name an ordinary file, not " + nn::quote(out.string()));
  }
  const fs::path folder = fs::absolute(out).parent_path();
  if (!fs::is_directory(folder) || !support::is_writable(folder)) {
    throw InvalidInput("--out: " + folder.string() + " is not a folder that can be written to");
  }
  if (fs::exists(out) && !support::is_writable(out)) {
    throw InvalidInput("--out: " + out.string() + " is read-only");
  }
  check_replaceable_by_model(out);
}

}  // namespace mlpfleet::tool

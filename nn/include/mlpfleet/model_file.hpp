#pragma once

// Models as safetensors files. Link mlpfleet::model_files.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mlpfleet/export.h"
#include "mlpfleet/model.hpp"

namespace mlpfleet {

inline constexpr std::size_t kMaxModelHeaderBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxModelFileBytes = std::size_t{2} << 30;

/// Throws `InvalidInput` if a file is there that is neither empty nor a model, as `save_model`
/// would after training.
MLPFLEET_API void check_replaceable_by_model(const std::filesystem::path& path);

/// Replaces an older model atomically, and no other kind of file. A bare network is saved as
/// `save_model({network}, path)`.
MLPFLEET_API void save_model(const Model& model, const std::filesystem::path& path);

/// A file that is missing, corrupt or from a newer release throws `InvalidInput`.
///
/// It also takes the state of a PyTorch Sequential of Linear and ReLU layers. `task` says what such
/// a file predicts; without one, it is a classifier unless it has a single output.
MLPFLEET_API Model load_model(const std::filesystem::path& path, std::optional<TaskKind> task = {});

/// Throws `InvalidInput` for a name that a file cannot hold, as `save_model` would after training.
MLPFLEET_API void check_names(std::span<const std::string> names);

/// As `save_model` and `load_model`, for a file's bytes in memory. Equal models give equal bytes.
MLPFLEET_API std::string encode_model(const Model& model);
MLPFLEET_API Model decode_model(std::string_view bytes, std::optional<TaskKind> task = {});

}  // namespace mlpfleet

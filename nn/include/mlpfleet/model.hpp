#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "mlpfleet/columns.hpp"
#include "mlpfleet/export.h"
#include "mlpfleet/network.hpp"

namespace mlpfleet {

/// The network works on (value - mean) / scale, column by column. Empty means unscaled.
struct Scaling {
  std::vector<double> mean;
  std::vector<double> scale;

  bool operator==(const Scaling&) const = default;
};

/// What the names of the classes stand for, so that a caller can give its labels back as it got
/// them.
enum class LabelType : std::uint8_t { text, integer, real, boolean };

/// The type whose values all the names spell, and from which they would be written back alike.
MLPFLEET_API LabelType label_type_of(const std::vector<std::string>& names);

/// A feature that follows one scaled input x between two values: (clamp(x, low, high) - centre) *
/// slope.
struct Ramp {
  std::int32_t input = 0;
  float low = 0;
  float high = 0;
  float centre = 0;
  float slope = 0;

  bool operator==(const Ramp&) const = default;
};

/// A network, or an ensemble, with all that is needed to apply it to data in the user's own units.
/// Columns are encoded as inputs, which are scaled, and then pass through any ramps.
struct Model {
  Network network;
  std::vector<std::string> input_names = {};   ///< Of the columns. Empty takes them in order.
  std::vector<std::string> output_names = {};  ///< Classes or responses; may be empty.
  Scaling input_scaling = {};
  Scaling output_scaling = {};  ///< Regression only.
  LabelType label_type = LabelType::text;

  std::vector<ColumnEncoding> encodings = {};  ///< By column. Empty makes each one an input.
  std::vector<std::string> target_names =
      {};                        ///< The columns that it learnt to predict; may be empty.
  std::vector<Ramp> ramps = {};  ///< If there are any, the networks see only these.
  /// The parameters of an ensemble's other networks, of the same shape. All predictions are
  /// averaged.
  std::vector<std::vector<float>> other_members = {};
  /// If the names are the numbers of columns that had none, from 1: how many there were.
  int numbered_columns = 0;

  /// The width of the data that it takes.
  [[nodiscard]] int columns() const {
    return encodings.empty() ? network.shape.inputs() : static_cast<int>(encodings.size());
  }
  bool operator==(const Model&) const = default;
};

inline constexpr int kMaxMembers = 64;

/// Where the model's columns are in data without names. That has just these; or with
/// `numbered_columns`, all those, or all but the targets. Any other width throws `InvalidInput`.
MLPFLEET_API std::vector<std::size_t> places_of_columns(const Model& model, std::size_t width);

/// Sets `target_names`, and unless they are one column of classes, `output_names` too. With
/// quantiles, a response y has the outputs y_q0.1, y_q0.5 and so on.
MLPFLEET_API void name_targets(Model& model, const std::vector<std::string>& names);

/// Throws `InvalidInput` unless the parts fit together and every number is finite.
MLPFLEET_API void check(const Model& model);

}  // namespace mlpfleet

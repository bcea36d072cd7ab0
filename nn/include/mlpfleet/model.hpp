#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

/// A network with all that is needed to apply it to data in the user's own units.
struct Model {
  Network network;
  std::vector<std::string> input_names = {};   ///< Empty takes a table's columns in order.
  std::vector<std::string> output_names = {};  ///< Classes or responses; may be empty.
  Scaling input_scaling = {};
  Scaling output_scaling = {};  ///< Regression only.
  LabelType label_type = LabelType::text;

  bool operator==(const Model&) const = default;
};

/// Throws `InvalidInput` unless the parts fit together and every number is finite.
MLPFLEET_API void check(const Model& model);

}  // namespace mlpfleet

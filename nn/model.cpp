#include "mlpfleet/model.hpp"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <string_view>

#include "support/require.hpp"

namespace mlpfleet {
namespace {

void check_distinct(const char* what, const std::vector<std::string>& names, int width) {
  if (names.empty()) return;
  require_count(what, names.size(), width);
  if (std::set<std::string_view>(names.begin(), names.end()).size() != names.size()) {
    throw InvalidInput(std::string(what) + " must differ from each other");
  }
}

void check_scaling(const char* what, const Scaling& scaling, int width) {
  if (scaling == Scaling{}) return;
  require_count(what, scaling.mean.size(), width);
  require_count(what, scaling.scale.size(), width);
  for (int column = 0; column < width; ++column) {
    require(std::isfinite(scaling.mean[column]), "a mean must be finite");
    require(std::isfinite(scaling.scale[column]) && scaling.scale[column] > 0,
            "a scale must be finite and above 0");
  }
}

void check_parameters(const std::vector<float>& parameters, const Shape& shape) {
  require_count("parameters", parameters.size(), shape.parameter_count());
  require(std::ranges::all_of(parameters, [](float p) { return std::isfinite(p); }),
          "a parameter is not finite");
}

/// Returns the number of inputs before any ramps.
int check_encodings(const Model& model) {
  const int seen = model.network.shape.inputs();
  std::size_t inputs = model.encodings.empty() ? seen : 0;
  for (const ColumnEncoding& encoding : model.encodings) {
    check_distinct("a column's categories", encoding.categories,
                   static_cast<int>(encoding.categories.size()));
    require(std::abs(encoding.median) <= FLT_MAX, "a median must be finite in fp32");
    inputs += encoding.inputs();
  }
  require_between("the number of inputs", inputs, 1, kMaxWidth);
  require_count("inputs of the network", model.ramps.empty() ? inputs : model.ramps.size(), seen);
  for (const Ramp& ramp : model.ramps) {
    require_between("a ramp's input", ramp.input, 0, inputs - 1);
    require(std::isfinite(ramp.low + ramp.high + ramp.centre + ramp.slope) && ramp.low <= ramp.high,
            "a ramp must be finite, and must not end before it starts");
  }
  return static_cast<int>(inputs);
}

/// From 0, or nothing if the name is none of the model's numbers.
std::optional<std::size_t> place_numbered(const Model& model, const std::string& name) {
  int number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (number < 1 || number > model.numbered_columns || name != std::to_string(number))
    return std::nullopt;
  return number - 1;
}

}  // namespace

std::vector<std::size_t> places_of_columns(const Model& model, std::size_t width) {
  std::vector<std::size_t> places(model.columns());
  std::iota(places.begin(), places.end(), 0);
  const std::size_t all = model.numbered_columns;
  if (width == places.size() && width != all) return places;
  std::vector<std::size_t> absent;
  for (const std::string& name : model.target_names) {
    if (const auto place = place_numbered(model, name); place && width != all)
      absent.push_back(*place);
  }
  if (all == 0 || width + absent.size() != all || model.input_names.size() != places.size()) {
    throw InvalidInput(
        "expected " + std::to_string(places.size()) + " columns" +
        (all == 0 ? "" : ", or all " + std::to_string(all) + " of the training data") +
        ", but got " + std::to_string(width));
  }
  std::ranges::sort(absent);
  for (std::size_t column = 0; column < places.size(); ++column) {
    const std::size_t place = place_numbered(model, model.input_names[column]).value_or(all);
    places[column] = place - (std::ranges::lower_bound(absent, place) - absent.begin());
    require(places[column] < width, "a model's input is also its target");
  }
  return places;
}

void name_targets(Model& model, const std::vector<std::string>& names) {
  const Shape& shape = model.network.shape;
  model.target_names = names;
  if (shape.is_classifier() && names.size() == 1) return;
  model.output_names = shape.quantiles.empty() ? names : std::vector<std::string>();
  for (const std::string& name : names) {
    for (const float level : shape.quantiles) {
      char digits[32];
      model.output_names.push_back(
          name + "_q" +
          std::string(digits, std::to_chars(digits, digits + sizeof digits, level).ptr));
    }
  }
}

void check(const Model& model) {
  const Shape& shape = model.network.shape;
  check(shape);
  check_parameters(model.network.parameters, shape);
  require_between("the number of members", model.other_members.size() + 1, 1, kMaxMembers);
  for (const std::vector<float>& member : model.other_members) check_parameters(member, shape);
  const int inputs = check_encodings(model);
  check_distinct("input names", model.input_names, model.columns());
  require(model.numbered_columns == 0 ||
              (!model.input_names.empty() &&
               std::ranges::all_of(model.input_names,
                                   [&](const std::string& name) {
                                     return place_numbered(model, name).has_value();
                                   })),
          "the input names must be among the numbered columns");
  check_distinct("output names", model.output_names, shape.outputs());
  const bool has_labels = shape.is_classifier() && model.target_names.size() == 1;
  check_distinct("target names", model.target_names, has_labels ? 1 : shape.targets());
  check_scaling("input means and scales", model.input_scaling, inputs);
  check_scaling("output means and scales", model.output_scaling, shape.outputs());
  require(!shape.is_classifier() || model.output_scaling == Scaling{},
          "a classifier's outputs cannot be scaled");
  require(model.label_type <= LabelType::boolean, "unknown label type");
}

}  // namespace mlpfleet

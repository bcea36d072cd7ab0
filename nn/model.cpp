#include "mlpfleet/model.hpp"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>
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

}  // namespace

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

#include "mlpfleet/model.hpp"

#include <algorithm>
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

}  // namespace

void check(const Model& model) {
  const Shape& shape = model.network.shape;
  const std::vector<float>& parameters = model.network.parameters;
  check(shape);
  require_count("parameters", parameters.size(), shape.parameter_count());
  require(
      std::all_of(parameters.begin(), parameters.end(), [](float p) { return std::isfinite(p); }),
      "a parameter is not finite");
  check_distinct("input names", model.input_names, shape.inputs());
  check_distinct("output names", model.output_names, shape.outputs());
  check_scaling("input means and scales", model.input_scaling, shape.inputs());
  check_scaling("output means and scales", model.output_scaling, shape.outputs());
  require(!shape.is_classifier() || model.output_scaling == Scaling{},
          "a classifier's outputs cannot be scaled");
  require(model.label_type <= LabelType::boolean, "unknown label type");
}

}  // namespace mlpfleet

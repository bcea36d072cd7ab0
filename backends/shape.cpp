#include "mlpfleet/shape.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>

#include "support/require.hpp"

namespace mlpfleet {
namespace {

void check_quantiles(const Shape& shape) {
  const std::vector<float>& levels = shape.quantiles;
  if (shape.loss != Loss::quantile)
    return require(levels.empty(), "quantiles need the quantile loss");
  require_between("the number of quantiles", levels.size(), 1, kMaxQuantiles);
  for (const float level : levels) {
    check_in_range("a quantile", {FLT_MIN, 1 - 0x1p-24, "above 0 and below 1"}, level);
  }
  require(std::ranges::adjacent_find(levels, std::greater_equal()) == levels.end(),
          "the quantiles must rise, with none repeated");
  require(shape.outputs() % shape.levels() == 0,
          "each response needs an output for each of the quantiles");
}

}  // namespace

TaskKind task_of(Loss loss) {
  switch (loss) {
    case Loss::cross_entropy:
      return TaskKind::classification;
    case Loss::squared:
    case Loss::huber:
    case Loss::quantile:
      return TaskKind::regression;
  }
  throw InvalidInput("unknown loss");
}

const char* name_of(Loss loss) {
  switch (loss) {
    case Loss::cross_entropy:
      return "cross-entropy";
    case Loss::squared:
      return "squared error";
    case Loss::huber:
      return "Huber loss";
    case Loss::quantile:
      return "pinball loss";
  }
  throw InvalidInput("unknown loss");
}

Loss usual_loss(TaskKind task) {
  switch (task) {
    case TaskKind::classification:
      return Loss::cross_entropy;
    case TaskKind::regression:
      return Loss::squared;
  }
  throw InvalidInput("unknown task");
}

std::size_t Shape::weight_offset(int layer) const {
  std::size_t offset = 0;
  for (int earlier = 0; earlier < layer; ++earlier) {
    offset += (static_cast<std::size_t>(widths[earlier]) + 1) * widths[earlier + 1];
  }
  return offset;
}

std::size_t Shape::bias_offset(int layer) const {
  return weight_offset(layer + 1) - widths[layer + 1];
}

DataView slice(const Shape& shape, const DataView& data, std::size_t first, std::size_t count) {
  require_between("the first sample of a slice", first, 0, data.size);
  const auto from_first = [&](const auto* rows, std::size_t columns) {
    return rows == nullptr ? nullptr : rows + first * columns;
  };
  return {std::min(count, data.size - first), from_first(data.inputs, shape.inputs()),
          from_first(data.labels, 1),         from_first(data.targets, shape.targets()),
          from_first(data.weights, 1),        data.mean_weight};
}

void check(const Shape& shape) {
  require(shape.widths.size() >= 2, "a network needs at least two widths: its inputs and outputs");
  require_between("the number of layers", shape.widths.size() - 1, 1, kMaxLayers);
  for (const int width : shape.widths) require_between("a layer's width", width, 1, kMaxWidth);
  require_between("the number of parameters", shape.parameter_count(), 1, kMaxParameters);
  require(shape.output_bound > 0, "output_bound must be above 0");
  if (shape.is_classifier()) {
    require(shape.outputs() >= 2, "a classifier needs at least 2 classes");
    require(shape.output_bound == kUnbounded, "output_bound applies to regressions only");
  }
  check_in_range("huber_delta", allowed::kDivisor, shape.huber_delta);
  check_quantiles(shape);
}

void check_batch_size(const Shape& shape, std::size_t batch_size) {
  const std::size_t units =
      std::accumulate(shape.widths.begin(), shape.widths.end(), std::size_t{});
  require_between("the batch size times the sum of the widths", batch_size * units, 1,
                  kMaxActivations);
}

double dense_step_flops(const Shape& shape, int batch_size) {
  double multiply_adds = 0;
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const int products = layer == 0 ? 2 : 3;  // The inputs need no gradient.
    multiply_adds += static_cast<double>(products) * shape.widths[layer] * shape.widths[layer + 1];
  }
  return 2 * multiply_adds * batch_size;
}

}  // namespace mlpfleet

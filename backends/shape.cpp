#include "mlpfleet/shape.hpp"

#include <numeric>
#include <string>

#include "support/require.hpp"

namespace mlpfleet {

TaskKind task_of(Loss loss) {
  switch (loss) {
    case Loss::cross_entropy:
      return TaskKind::classification;
    case Loss::squared:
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

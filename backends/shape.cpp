#include "mlpfleet/shape.hpp"

#include <cmath>
#include <numeric>
#include <string>

#include "support/require.hpp"

namespace mlpfleet {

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
  require(shape.loss <= Loss::squared, "unknown loss");
  require(shape.output_bound > 0, "output_bound must be above 0");
  if (shape.loss == Loss::cross_entropy) {
    require(shape.outputs() >= 2, "a classifier needs at least 2 classes");
    require(shape.output_bound == kUnbounded, "output_bound applies to squared loss only");
  }
}

void check_batch_size(const Shape& shape, std::size_t batch_size) {
  const std::size_t units =
      std::accumulate(shape.widths.begin(), shape.widths.end(), std::size_t{});
  require_between("the batch size times the sum of the widths", batch_size * units, 1,
                  kMaxActivations);
}

void check(const TrainingSettings& settings) {
  require(std::isfinite(settings.learning_rate) && settings.learning_rate > 0,
          "learning_rate must be finite and above 0");
  require(std::isfinite(settings.l1) && settings.l1 >= 0, "l1 must be finite and at least 0");
  require(settings.parameter_bound > 0, "parameter_bound must be above 0");
  require(settings.beta1 >= 0 && settings.beta1 < 1, "beta1 must be at least 0 and below 1");
  require(settings.beta2 >= 0 && settings.beta2 < 1, "beta2 must be at least 0 and below 1");
  require(std::isnormal(settings.epsilon) && settings.epsilon > 0,
          "epsilon must be finite and above 0");
  require(std::isfinite(settings.min_gain) && settings.min_gain >= 0,
          "min_gain must be finite and at least 0");
  require_between("batch_size", settings.batch_size, 1, kMaxBatchSize);
  require_between("max_epochs", settings.max_epochs, 1, kMaxEpochs);
  require_between("patience", settings.patience, 0, kMaxEpochs);
  require(settings.optimizer <= Optimizer::sgd, "unknown optimizer");
  require(settings.schedule <= Schedule::cosine, "unknown schedule");
  require(settings.keep <= Keep::last_epoch, "unknown choice of weights to keep");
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

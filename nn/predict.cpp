#include "mlpfleet/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "nn/scaling.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

/// Bounds the fp32 copies of inputs and outputs, yet gives threads and devices enough to share.
constexpr std::size_t kBlockValues = std::size_t{1} << 20;
/// Bounds the work between two looks at the stop token to a fraction of a second.
constexpr std::size_t kBlockMultiplyAdds = std::size_t{1} << 33;

/// Writes a block of the network's outputs to the rows of `outputs` from `first` on.
template <class Float>
void unscale_rows(std::span<const float> block, std::size_t width, const Scaling& scaling,
                  std::span<Float> outputs, std::size_t first) {
  for (std::size_t row = 0; row < block.size() / width; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      double value = block[row * width + column];
      if (!scaling.mean.empty()) value = value * scaling.scale[column] + scaling.mean[column];
      const auto output = static_cast<Float>(value);
      if (!std::isfinite(output)) {
        throw InvalidInput("the inputs of sample " + std::to_string(first + row) +
                           " (counted from 0) are so large that the network overflows");
      }
      outputs[(first + row) * width + column] = output;
    }
  }
}

/// Probabilities from fp32 sum to 1 within 1e-7 only, which a caller's own checks may refuse.
void normalise_rows(std::span<double> rows, std::size_t width) {
  for (std::size_t first = 0; first < rows.size(); first += width) {
    const std::span row = rows.subspan(first, width);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& probability : row) probability /= sum;
  }
}

}  // namespace

ModelPredictor::ModelPredictor(const Backend& backend, const Model& model)
    : shape_(model.network.shape),
      input_scaling_(model.input_scaling),
      output_scaling_(model.output_scaling) {
  check(model);
  network_ = backend.predictor(shape_, model.network.parameters);
}

void ModelPredictor::predict(Values inputs, Outputs outputs, Output kind,
                             const std::stop_token& stop) {
  const std::size_t rows = nn::row_count("inputs", inputs, shape_.inputs());
  const std::size_t width = shape_.outputs();
  const Values room = std::visit([](auto span) { return Values(span); }, outputs);
  require_count("rows of outputs", nn::row_count("outputs", room, shape_.outputs()), rows);
  nn::check_values("inputs", inputs, shape_.inputs());

  const std::size_t block = std::min(kBlockValues / std::max(shape_.inputs(), shape_.outputs()),
                                     kBlockMultiplyAdds / shape_.parameter_count());
  for (std::size_t first = 0; first < rows && !stop.stop_requested(); first += block) {
    const std::size_t count = std::min(block, rows - first);
    scaled_inputs_.resize(count * shape_.inputs());
    scaled_outputs_.resize(count * width);
    nn::scale_rows(inputs, first * shape_.inputs(), input_scaling_, scaled_inputs_);
    network_->predict(scaled_inputs_, scaled_outputs_, kind);
    std::visit(
        [&](auto span) { unscale_rows(scaled_outputs_, width, output_scaling_, span, first); },
        outputs);
    const auto* const doubles = std::get_if<std::span<double>>(&outputs);
    if (doubles != nullptr && shape_.is_classifier() && kind == Output::values) {
      normalise_rows(doubles->subspan(first * width, count * width), width);
    }
  }
}

std::vector<double> predict(const Backend& backend, const Model& model, Values inputs, Output kind,
                            const std::stop_token& stop) {
  ModelPredictor predictor(backend, model);
  const Shape& shape = model.network.shape;
  std::vector<double> outputs(nn::row_count("inputs", inputs, shape.inputs()) * shape.outputs());
  predictor.predict(inputs, outputs, kind, stop);
  return outputs;
}

}  // namespace mlpfleet

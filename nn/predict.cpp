#include "mlpfleet/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "nn/encoder.hpp"
#include "nn/ramps.hpp"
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

/// Adds the numbers whose logarithms are given, and returns the sum's.
float add_logarithms(double one, double other) {
  return static_cast<float>(std::max(one, other) + std::log1p(std::exp(-std::abs(one - other))));
}

int width_of(const Model& model, Columns columns) {
  return columns.empty() ? model.columns()
                         : static_cast<int>(std::min<std::size_t>(columns.size(), INT32_MAX));
}

}  // namespace

ModelPredictor::ModelPredictor(const Backend& backend, const Model& model)
    : model_{.network = {model.network.shape, {}},
             .input_names = model.input_names,
             .input_scaling = model.input_scaling,
             .output_scaling = model.output_scaling,
             .encodings = model.encodings,
             .target_names = model.target_names,
             .ramps = model.ramps,
             .numbered_columns = model.numbered_columns} {
  check(model);
  unfamiliar_.resize(model.columns());
  members_.push_back(backend.predictor(model.network.shape, model.network.parameters));
  for (const std::vector<float>& member : model.other_members)
    members_.push_back(backend.predictor(model.network.shape, member));
}

void ModelPredictor::run_members(std::size_t rows, Output kind) {
  std::span<const float> inputs = scaled_inputs_;
  if (!model_.ramps.empty()) {
    features_.resize(rows * model_.ramps.size());
    nn::apply_ramps(model_.ramps, inputs, inputs.size() / rows, features_.data());
    inputs = features_;
  }
  scaled_outputs_.resize(rows * model_.network.shape.outputs());
  members_.front()->predict(inputs, scaled_outputs_, kind);
  if (members_.size() == 1) return;

  const bool are_logarithms = kind == Output::log_probabilities;
  member_outputs_.resize(scaled_outputs_.size());
  for (const auto& member : std::span(members_).subspan(1)) {
    member->predict(inputs, member_outputs_, kind);
    std::ranges::transform(scaled_outputs_, member_outputs_, scaled_outputs_.begin(),
                           [&](float sum, float output) {
                             return are_logarithms ? add_logarithms(sum, output) : sum + output;
                           });
  }
  const auto count = static_cast<float>(members_.size());
  for (float& sum : scaled_outputs_)
    sum = are_logarithms ? std::min(sum - std::log(count), 0.0F) : sum / count;
}

void ModelPredictor::predict(Values inputs, Outputs outputs, Output kind,
                             const std::stop_token& stop) {
  predict(inputs, Columns(), outputs, kind, stop);
}

void ModelPredictor::predict(Values inputs, Columns columns, Outputs outputs, Output kind,
                             const std::stop_token& stop) {
  const Shape& shape = model_.network.shape;
  const nn::GivenColumns given(inputs, width_of(model_, columns), columns);
  const std::size_t width = shape.outputs();
  const Values room = std::visit([](auto span) { return Values(span); }, outputs);
  require_count("rows of outputs", nn::row_count("outputs", room, shape.outputs()), given.rows());
  const nn::Encoder encoder(model_, given);

  const std::size_t widest = std::max({encoder.inputs(), model_.ramps.size(), width});
  const std::size_t block = std::clamp<std::size_t>(
      kBlockMultiplyAdds / (shape.parameter_count() * members_.size()), 1, kBlockValues / widest);
  for (std::size_t first = 0; first < given.rows() && !stop.stop_requested(); first += block) {
    const std::size_t count = std::min(block, given.rows() - first);
    scaled_inputs_.resize(count * encoder.inputs());
    if (encoder.changes_nothing()) {
      nn::scale_rows(inputs, first * encoder.inputs(), model_.input_scaling, scaled_inputs_);
    } else {
      nn::scale_rows(encoder.encode(first, count, unfamiliar_), 0, model_.input_scaling,
                     scaled_inputs_);
    }
    run_members(count, kind);
    std::visit(
        [&](auto span) {
          unscale_rows(scaled_outputs_, width, model_.output_scaling, span, first);
        },
        outputs);
    const auto* const doubles = std::get_if<std::span<double>>(&outputs);
    if (doubles != nullptr && shape.is_classifier() && kind == Output::values) {
      normalise_rows(doubles->subspan(first * width, count * width), width);
    }
  }
}

std::vector<double> predict(const Backend& backend, const Model& model, Values inputs, Output kind,
                            const std::stop_token& stop) {
  return predict(backend, model, inputs, Columns(), kind, stop);
}

std::vector<double> predict(const Backend& backend, const Model& model, Values inputs,
                            Columns columns, Output kind, const std::stop_token& stop) {
  ModelPredictor predictor(backend, model);
  std::vector<double> outputs(nn::row_count("inputs", inputs, width_of(model, columns)) *
                              model.network.shape.outputs());
  predictor.predict(inputs, columns, outputs, kind, stop);
  return outputs;
}

}  // namespace mlpfleet

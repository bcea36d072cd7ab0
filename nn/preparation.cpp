#include "nn/preparation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <memory>
#include <numeric>
#include <utility>

#include "kernels/batch.hpp"
#include "kernels/random.hpp"
#include "nn/rounding.hpp"
#include "nn/scaling.hpp"
#include "nn/split.hpp"
#include "nn/weighted_samples.hpp"

namespace mlpfleet::nn {
namespace {

enum RandomStream : std::uint8_t { kSplitStream, kWeightStream, kBatchOrderStream };

using RowSpan = std::span<const std::uint32_t>;

std::vector<std::uint32_t> all_rows(std::size_t count, const kernels::Shuffle& order = {}) {
  std::vector<std::uint32_t> rows(count);
  for (std::uint32_t at = 0; at < count; ++at) rows[at] = order(at);
  return rows;
}

/// A constant input teaches nothing, so its weights would stay random, and spoil the prediction for
/// any other value. Weights that start at 0 get no gradient from it, and stay there.
void silence_constant_inputs(const Scaling& measured, Network& network) {
  const std::size_t inputs = network.shape.inputs();
  for (std::size_t input = 0; input < inputs; ++input) {
    if (measured.scale[input] > 0) continue;
    for (int unit = 0; unit < network.shape.widths[1]; ++unit) {
      network.parameters[unit * inputs + input] = 0;
    }
  }
}

Scaling with_constant_columns_scaled_by(double scale, Scaling measured) {
  std::replace(measured.scale.begin(), measured.scale.end(), 0.0, scale);
  return measured;
}

/// A response's levels share its scaling. These go from one to the other, and back.
Scaling for_each_level(const Scaling& of_responses, std::size_t levels) {
  Scaling of_outputs;
  for (std::size_t output = 0; output < of_responses.mean.size() * levels; ++output) {
    of_outputs.mean.push_back(of_responses.mean[output / levels]);
    of_outputs.scale.push_back(of_responses.scale[output / levels]);
  }
  return of_outputs;
}

Scaling for_each_response(const Scaling& of_outputs, std::size_t levels) {
  Scaling of_responses;
  for (std::size_t output = 0; output < of_outputs.mean.size(); output += levels) {
    of_responses.mean.push_back(of_outputs.mean[output]);
    of_responses.scale.push_back(of_outputs.scale[output]);
  }
  return of_responses;
}

/// A column that varies by rounding alone becomes exactly 0.
std::vector<float> gather_scaled(Values values, std::size_t columns, const Scaling& measured,
                                 RowSpan rows) {
  const Scaling scaling = with_constant_columns_scaled_by(kUnbounded, measured);
  std::vector<float> gathered(rows.size() * columns);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    scale_rows(values, rows[at] * columns, scaling, {&gathered[at * columns], columns});
  }
  return gathered;
}

void rescale_to_sums_of_one(std::span<float> probabilities, std::size_t classes) {
  for (std::size_t first = 0; first < probabilities.size(); first += classes) {
    const std::span row = probabilities.subspan(first, classes);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (float& probability : row) probability = static_cast<float>(probability / sum);
  }
}

/// For the losses that grow linearly. A response far beyond the outputs gives the same gradient
/// wherever it lies, but its loss would drown the changes that choose the epoch in fp32's rounding.
void cap_outliers(std::span<float> scaled_responses, const Shape& shape) {
  const float cap = 10'000 + shape.huber_delta;
  for (float& response : scaled_responses) response = std::clamp(response, -cap, cap);
}

/// The network before training, and the scaling of its data. A scale of 0 marks a constant.
struct Beginning {
  Network network;
  Scaling of_inputs = {};
  Scaling of_targets = {};
};

Scaling measure_responses(const TrainOptions& options, const WeightedSamples& data,
                          const Shape& shape, std::span<const double> least_scales = {}) {
  const Samples& samples = data.samples;
  if (shape.loss == Loss::squared)
    return measure_columns(samples.targets, samples.outputs, data.weights);
  Scaling measured =
      measure_robustly(samples.targets, samples.outputs, data.weights, shape.quantiles);
  std::vector<double>& scales = measured.scale;
  for (std::size_t k = 0; k < least_scales.size(); ++k)
    scales[k] = std::max(scales[k], least_scales[k]);
  if (shape.loss == Loss::huber && options.huber_delta != kAutoHuberDelta) {
    // One delta in the data's units needs one scale for all responses.
    std::ranges::fill(scales, std::ranges::max(scales));
  }
  return measured;
}

Beginning begin_afresh(const TrainTask& task, const WeightedSamples& data,
                       std::span<const double> least_scales) {
  const TrainOptions& options = task.options;
  Beginning beginning{initialise(shape_of(task), kernels::random_bits(options.seed, kWeightStream),
                                 options.initialisation)};
  if (!options.standardise) return beginning;
  beginning.of_inputs = measure_columns(data.samples.inputs, data.samples.columns, data.weights);
  ignore_rounding_noise(data.samples, beginning.of_inputs);
  leave_indicators_unscaled(data.samples.inputs, beginning.of_inputs);
  silence_constant_inputs(beginning.of_inputs, beginning.network);
  const Shape& shape = beginning.network.shape;
  if (shape.is_classifier()) return beginning;
  beginning.of_targets = measure_responses(options, data, shape, least_scales);
  silence_constant_responses(data.samples.targets, beginning.network);
  return beginning;
}

/// In the units that the network sees.
float scaled_huber_delta(const TrainOptions& options, const WeightedSamples& data,
                         const Beginning& beginning) {
  const std::vector<double>& scales = beginning.of_targets.scale;
  double delta = options.huber_delta;
  if (!scales.empty()) {
    const double scale = std::ranges::max(scales);
    delta = options.huber_delta == kAutoHuberDelta || scale == 0 ? 1 : delta / scale;
  } else if (options.huber_delta == kAutoHuberDelta) {
    delta = std::ranges::max(measure_responses(options, data, beginning.network.shape).scale);
  }
  return delta > 0 ? static_cast<float>(std::clamp<double>(delta, FLT_MIN, FLT_MAX)) : 1;
}

Beginning begin(const TrainTask& task, const WeightedSamples& data, Model& model,
                std::span<const double> least_scales = {}) {
  const Model* const start = task.options.start;
  Beginning beginning =
      start == nullptr
          ? begin_afresh(task, data, least_scales)
          : Beginning{{shape_of(task), start->network.parameters},
                      start->input_scaling,
                      for_each_response(start->output_scaling, start->network.shape.levels())};
  Shape& shape = beginning.network.shape;
  if (shape.loss == Loss::huber)
    shape.huber_delta = scaled_huber_delta(task.options, data, beginning);
  model.input_scaling = with_constant_columns_scaled_by(1, beginning.of_inputs);
  model.output_scaling =
      with_constant_columns_scaled_by(1, for_each_level(beginning.of_targets, shape.levels()));
  return beginning;
}

/// Chosen rows, as the network sees them.
struct PreparedRows {
  std::size_t size = 0;
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;
  std::vector<float> targets;
  std::vector<float> weights;

  PreparedRows() = default;
  PreparedRows(const WeightedSamples& data, RowSpan rows, const Beginning& beginning)
      : size(rows.size()) {
    const Samples& samples = data.samples;
    inputs = gather_scaled(samples.inputs, samples.columns, beginning.of_inputs, rows);
    if (samples.labels.empty()) {
      targets = gather_scaled(samples.targets, samples.outputs, beginning.of_targets, rows);
      const Shape& shape = beginning.network.shape;
      if (shape.is_classifier()) rescale_to_sums_of_one(targets, samples.outputs);
      if (shape.loss != Loss::squared && !beginning.of_targets.scale.empty())
        cap_outliers(targets, shape);
    }
    for (const std::uint32_t row : rows) {
      if (!samples.labels.empty()) labels.push_back(samples.labels[row]);
      if (!data.weights.empty()) weights.push_back(static_cast<float>(data.weights[row]));
    }
  }

  [[nodiscard]] DataView view() const {
    const auto or_null = [](const auto& values) {
      return values.empty() ? nullptr : values.data();
    };
    return {size, or_null(inputs), or_null(labels), or_null(targets), or_null(weights)};
  }
};

struct PreparedData {
  PreparedRows training;
  PreparedRows validation = {};
};

Job job_of(const TrainTask& task, Network network, PreparedData prepared,
           TrainingSettings settings) {
  if (network.shape.loss == Loss::huber && network.shape.huber_delta < 1) {
    // This loss and its gradient shrink with delta, so what they are measured against must too.
    settings.min_gain *= network.shape.huber_delta;
    if (task.options.training.l1 == kAutoL1) settings.l1 *= network.shape.huber_delta;
  }
  const auto data = std::make_shared<PreparedData>(std::move(prepared));
  return {.shape = std::move(network.shape),
          .parameters = std::move(network.parameters),
          .training = data->training.view(),
          .validation = data->validation.view(),
          .settings = settings,
          .seed = kernels::random_bits(task.options.seed, kBatchOrderStream),
          .data_owner = data};
}

}  // namespace

void silence_constant_responses(Values responses, Network& network) {
  const Shape& shape = network.shape;
  const Scaling measured =
      for_each_level(measure_columns(responses, shape.targets()), shape.levels());
  const int last = shape.layers() - 1;
  const std::size_t units = shape.widths[last];
  for (std::size_t output = 0; output < measured.scale.size(); ++output) {
    if (measured.scale[output] > 0) continue;
    std::fill_n(&network.parameters[shape.weight_offset(last) + output * units], units, 0.0F);
    network.parameters[shape.bias_offset(last) + output] = 0;
  }
}

Shape shape_of(const TrainTask& task) {
  Shape shape{.widths = {task.samples.columns},
              .loss = task.samples.loss,
              .quantiles = task.options.quantiles};
  if (shape.loss == Loss::quantile && shape.quantiles.empty()) shape.quantiles = {0.5F};
  std::ranges::sort(shape.quantiles, [](float a, float b) { return std::strong_order(a, b) < 0; });
  shape.widths.insert(shape.widths.end(), task.options.hidden.begin(), task.options.hidden.end());
  const std::int64_t outputs = std::int64_t{task.samples.outputs} * shape.levels();
  shape.widths.push_back(static_cast<int>(std::clamp<std::int64_t>(outputs, INT32_MIN, INT32_MAX)));
  if (task.options.start != nullptr) {
    shape.output_bound = task.options.start->network.shape.output_bound;
  }
  return shape;
}

/// A small table gets small batches, so that each epoch between two looks at the validation loss
/// makes some progress. The penalty acts as a prior, whose weight beside the data falls as the rows
/// grow.
TrainingSettings settings_for(const TrainTask& task, std::size_t rows, std::size_t rows_before) {
  TrainingSettings settings = task.options.training;
  const float most_l1 = task_of(task.samples.loss) == TaskKind::classification ? 0.001F : 0.01F;
  if (settings.l1 == kAutoL1)
    settings.l1 = std::min(1 / static_cast<float>(rows_before + rows), most_l1);
  if (settings.batch_size == kAutoBatchSize) {
    const std::size_t steps = task.options.ensemble ? 32 : 16;
    settings.batch_size =
        static_cast<int>(std::clamp<std::size_t>(std::bit_floor(rows / steps), 16, 256));
  }
  if (task.options.ensemble && settings.max_epochs == kAutoEpochs) {
    // Unlike a power, square roots round alike on every machine.
    const double fourth_root = std::sqrt(std::sqrt(static_cast<double>(rows)));
    settings.max_epochs = static_cast<int>(std::clamp(300 / fourth_root, 10.0, 100.0));
  }
  if (std::cmp_greater(settings.batch_size, rows)) settings.batch_size = static_cast<int>(rows);
  return settings;
}

Job prepare_job(const TrainTask& task, Model& model, std::span<const double> least_scales) {
  const TrainOptions& options = task.options;
  const std::vector<double> factors = class_factors(task.samples, options);
  const WeightedSamples data(task.samples, factors);
  Beginning beginning = begin(task, data, model, least_scales);

  const bool is_given = value_count(options.validation.inputs) > 0;
  const Split split =
      split_rows(data.samples, is_given ? 0 : options.validation_fraction,
                 kernels::random_bits(options.seed, kSplitStream), beginning.of_inputs);
  const RowSpan rows(split.rows);
  PreparedData prepared{{data, rows.first(rows.size() - split.validation_rows), beginning},
                        {data, rows.last(split.validation_rows), beginning}};
  if (is_given) {
    const WeightedSamples validation(options.validation, factors);
    // A response that is constant in the training rows need not be so in these.
    beginning.of_targets = with_constant_columns_scaled_by(1, beginning.of_targets);
    prepared.validation = {validation, all_rows(validation.rows()), beginning};
  }
  return job_of(task, std::move(beginning.network), std::move(prepared),
                settings_for(task, data.rows()));
}

Job prepare_folds(const TrainTask& task, Model& model, std::span<const double> least_scales,
                  std::vector<std::size_t>& fold_starts) {
  constexpr std::size_t kFolds = 5;
  const WeightedSamples data(task.samples, class_factors(task.samples, task.options));
  Beginning beginning = begin(task, data, model, least_scales);
  Folds folds =
      deal_folds(data.samples, kFolds, kernels::random_bits(task.options.seed, kSplitStream),
                 beginning.of_inputs);
  fold_starts = std::move(folds.starts);
  PreparedData prepared{{data, folds.rows, beginning}};
  return job_of(task, std::move(beginning.network), std::move(prepared),
                settings_for(task, data.rows()));
}

void start_model(const TrainTask& task, Model& model) {
  const WeightedSamples data(task.samples, class_factors(task.samples, task.options));
  Network network = begin(task, data, model).network;
  model.network = std::move(network);
}

Job prepare_piece(const TrainTask& task, StreamState& stream, Model& model) {
  const TrainOptions& options = task.options;
  WeightedSamples data(task.samples, class_factors(task.samples, options));
  Beginning beginning = begin(task, data, model);
  const std::size_t rows_before = std::exchange(stream.rows, stream.rows + data.rows());
  data.weights.resize(data.rows(), 1);
  const auto rows = static_cast<double>(data.rows());
  const double mean =
      data.unit * std::accumulate(data.weights.begin(), data.weights.end(), 0.0) / rows;
  const double share = stream.mean_weight > 0 ? rows / static_cast<double>(stream.rows) : 1;
  stream.mean_weight = std::lerp(stream.mean_weight, mean, share);

  kernels::Shuffle order;
  if (options.training.reshuffle) {
    const std::uint64_t key = kernels::random_bits(options.seed, kBatchOrderStream);
    order = {static_cast<std::uint32_t>(data.rows()), kernels::random_bits(key, rows_before)};
  }
  PreparedData prepared{{data, all_rows(data.rows(), order), beginning}};
  Job job = job_of(task, std::move(beginning.network), std::move(prepared),
                   settings_for(task, data.rows(), rows_before));
  job.training.mean_weight =
      static_cast<float>(std::min<double>(stream.mean_weight / data.unit, FLT_MAX));
  return job;
}

}  // namespace mlpfleet::nn

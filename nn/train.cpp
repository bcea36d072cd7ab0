#include "mlpfleet/train.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/random.hpp"
#include "mlpfleet/failure.hpp"
#include "nn/longest_first.hpp"
#include "nn/rounding.hpp"
#include "nn/scaling.hpp"
#include "nn/split.hpp"
#include "nn/verdict.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

constexpr double kProbabilitySlack = 0.020001;

enum RandomStream : std::uint8_t { kSplitStream, kWeightStream, kBatchOrderStream };

Shape shape_of(const TrainTask& task) {
  Shape shape{{task.samples.columns}, task.samples.loss};
  shape.widths.insert(shape.widths.end(), task.options.hidden.begin(), task.options.hidden.end());
  shape.widths.push_back(task.samples.outputs);
  return shape;
}

/// A small table gets small batches, so that each epoch between two looks at the validation loss
/// makes some progress. The penalty acts as a prior, whose weight beside the data falls as 1 /
/// rows.
TrainingSettings settings_for(const TrainOptions& options, std::size_t rows) {
  TrainingSettings settings = options.training;
  if (settings.l1 == kAutoL1) settings.l1 = std::min(1 / static_cast<float>(rows), 0.01F);
  if (settings.batch_size == kAutoBatchSize) {
    settings.batch_size =
        static_cast<int>(std::clamp<std::size_t>(std::bit_floor(rows / 16), 16, 256));
  }
  if (std::cmp_greater(settings.batch_size, rows)) settings.batch_size = static_cast<int>(rows);
  return settings;
}

void check_labels(std::span<const std::int32_t> labels, int classes) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0 && labels[row] < classes) continue;
    throw InvalidInput("labels[" + std::to_string(row) + "] must be from 0 to " +
                       std::to_string(classes - 1) + ", not " + std::to_string(labels[row]));
  }
}

void check_probabilities(Values targets, int classes) {
  const auto check_span = [&](auto span) {
    for (std::size_t first = 0; first < span.size(); first += classes) {
      if (are_probabilities(span.subspan(first, classes))) continue;
      throw InvalidInput("targets[" + std::to_string(first / classes) +
                         "] must be probabilities: at least 0, and with a sum of 1");
    }
  };
  std::visit(check_span, targets);
}

double cost_of(const TrainTask& task) {
  const std::size_t rows = nn::value_count(task.samples.inputs) / task.samples.columns;
  return estimated_cost(shape_of(task), rows, settings_for(task.options, rows));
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

/// Likewise, an output whose weights are 0 predicts a constant response exactly, and stays so.
void silence_constant_responses(const Scaling& measured, Network& network) {
  const int last = network.shape.layers() - 1;
  const std::size_t units = network.shape.widths[last];
  float* const weights = &network.parameters[network.shape.weight_offset(last)];
  for (std::size_t output = 0; output < measured.scale.size(); ++output) {
    if (measured.scale[output] == 0) std::fill_n(weights + output * units, units, 0.0F);
  }
}

Scaling with_constant_columns_scaled_by(double scale, Scaling measured) {
  std::replace(measured.scale.begin(), measured.scale.end(), 0.0, scale);
  return measured;
}

/// A column that varies by rounding alone becomes exactly 0.
std::vector<float> gather_scaled(Values values, std::size_t columns, const Scaling& measured,
                                 const nn::Split& split) {
  const Scaling scaling = with_constant_columns_scaled_by(kUnbounded, measured);
  std::vector<float> gathered(split.rows.size() * columns);
  for (std::size_t at = 0; at < split.rows.size(); ++at) {
    nn::scale_rows(values, split.rows[at] * columns, scaling, {&gathered[at * columns], columns});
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

/// A task's rows as its network sees them, in the order of the split.
struct PreparedRows {
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;
  std::vector<float> targets;

  PreparedRows(const Samples& samples, const Scaling& of_inputs, const Scaling& of_targets,
               const nn::Split& split)
      : inputs(gather_scaled(samples.inputs, samples.columns, of_inputs, split)) {
    if (samples.labels.empty()) {
      targets = gather_scaled(samples.targets, samples.outputs, of_targets, split);
      if (task_of(samples.loss) == TaskKind::classification)
        rescale_to_sums_of_one(targets, samples.outputs);
    } else {
      for (const std::uint32_t row : split.rows) labels.push_back(samples.labels[row]);
    }
  }

  [[nodiscard]] DataView view(const Shape& shape, std::size_t first, std::size_t count) const {
    if (count == 0) return {};
    return {count, &inputs[first * shape.inputs()], labels.empty() ? nullptr : &labels[first],
            targets.empty() ? nullptr : &targets[first * shape.outputs()]};
  }
};

/// Prepares a task's data only when its turn comes, so that a large fleet holds few copies.
class TaskFleet final : public nn::LongestFirst {
 public:
  TaskFleet(const Backend& backend, const std::vector<double>& costs,
            std::span<const TrainTask> tasks, std::vector<TrainResult>& results,
            const TrainProgress& on_progress)
      : LongestFirst(costs),
        backend_(backend),
        tasks_(tasks),
        results_(results),
        on_progress_(on_progress) {}

  void finish(const Job& job, FitResult fit) override {
    nn::judge(backend_, job, fit);
    results_[job.id].model.network = {job.shape, std::exchange(fit.parameters, {})};
    results_[job.id].fit = std::move(fit);
  }

  void progress(const Job& job, int epochs_done) override {
    if (on_progress_) on_progress_(job.id, epochs_done);
  }

 private:
  Job make_job(std::size_t index) override {
    const Samples& samples = tasks_[index].samples;
    const TrainOptions& options = tasks_[index].options;
    const auto key = [&](RandomStream stream) {
      return kernels::random_bits(options.seed, stream);
    };
    Network network = initialise(shape_of(tasks_[index]), key(kWeightStream));

    Scaling of_inputs;
    Scaling of_targets;
    if (options.standardise) {
      of_inputs = nn::measure_columns(samples.inputs, samples.columns);
      nn::ignore_rounding_noise(samples, of_inputs);
      silence_constant_inputs(of_inputs, network);
      if (task_of(samples.loss) == TaskKind::regression) {
        of_targets = nn::measure_columns(samples.targets, samples.outputs);
        silence_constant_responses(of_targets, network);
      }
    }
    results_[index].model.input_scaling = with_constant_columns_scaled_by(1, of_inputs);
    results_[index].model.output_scaling = with_constant_columns_scaled_by(1, of_targets);

    const nn::Split split =
        nn::split_rows(samples, options.validation_fraction, key(kSplitStream), of_inputs);
    const std::size_t rows = split.rows.size();
    results_[index].validation_rows = split.validation_rows;
    const std::size_t training_rows = rows - split.validation_rows;
    const auto data = std::make_shared<PreparedRows>(samples, of_inputs, of_targets, split);
    return {.shape = network.shape,
            .parameters = std::move(network.parameters),
            .training = data->view(network.shape, 0, training_rows),
            .validation = data->view(network.shape, training_rows, split.validation_rows),
            .settings = settings_for(options, rows),
            .seed = key(kBatchOrderStream),
            .data_owner = data};
  }

  const Backend& backend_;
  std::span<const TrainTask> tasks_;
  std::vector<TrainResult>& results_;
  const TrainProgress& on_progress_;
};

}  // namespace

bool are_probabilities(Values row) {
  const auto holds = [](auto span) {
    return std::all_of(span.begin(), span.end(), [](auto value) { return value >= 0; }) &&
           std::abs(std::accumulate(span.begin(), span.end(), 0.0) - 1) <= kProbabilitySlack;
  };
  return std::visit(holds, row);
}

void check(const TrainTask& task) {
  const Samples& samples = task.samples;
  const Shape shape = shape_of(task);
  check(shape);
  const std::size_t rows = nn::row_count("inputs", samples.inputs, samples.columns);
  require_between("the number of rows", rows, 1, kMaxSamples);
  const TrainingSettings settings = settings_for(task.options, rows);
  check(settings);
  check_batch_size(shape, settings.batch_size);
  require(task.options.validation_fraction >= 0 && task.options.validation_fraction < 1,
          "validation_fraction must be at least 0 and below 1");
  require(samples.labels.empty() != (nn::value_count(samples.targets) == 0),
          "give either labels or targets");
  nn::check_values("inputs", samples.inputs, samples.columns);
  if (samples.labels.empty()) {
    require_count("rows of targets", nn::row_count("targets", samples.targets, samples.outputs),
                  rows);
    nn::check_values("targets", samples.targets, samples.outputs);
    if (task_of(samples.loss) == TaskKind::classification)
      check_probabilities(samples.targets, samples.outputs);
  } else {
    require(task_of(samples.loss) == TaskKind::classification,
            "a regression takes targets, not labels");
    require(samples.labels.data() != nullptr, "labels is null");
    require_count("labels", samples.labels.size(), rows);
    check_labels(samples.labels, samples.outputs);
  }
}

std::vector<TrainResult> train(const Backend& backend, std::span<const TrainTask> tasks,
                               std::stop_token stop, const TrainProgress& progress) {
  std::vector<TrainResult> results(tasks.size());
  std::vector<double> costs;
  for (const TrainTask& task : tasks) {
    if (stop.stop_requested()) return results;
    naming_item("task", costs.size(), tasks.size(), [&] { check(task); });
    costs.push_back(cost_of(task));
  }
  TaskFleet fleet(backend, costs, tasks, results, progress);
  backend.fit(fleet, std::move(stop));
  return results;
}

TrainResult train(const Backend& backend, const Samples& samples, const TrainOptions& options,
                  std::stop_token stop, const TrainProgress& progress) {
  const TrainTask task{samples, options};
  TrainResult result = std::move(train(backend, {&task, 1}, std::move(stop), progress).front());
  if (result.fit.stop_reason == StopReason::diverged) {
    throw std::runtime_error("the network " + describe_divergence(result.fit));
  }
  return result;
}

}  // namespace mlpfleet

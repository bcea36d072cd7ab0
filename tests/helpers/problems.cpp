#include "tests/helpers/problems.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/random.hpp"

namespace mlpfleet::testing {
namespace {

constexpr std::size_t kValidationSamples = 37;

struct OwnedData {
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;
  std::vector<float> targets;
  std::vector<float> weights;
};

Shape shape_for(const Problem& problem) {
  if (problem.targets == Targets::huber) return {problem.widths, Loss::huber, kUnbounded, 0.6F};
  if (problem.targets == Targets::quantiles) {
    return {.widths = problem.widths, .loss = Loss::quantile, .quantiles = {0.1F, 0.5F, 0.8F}};
  }
  return {problem.widths,
          problem.targets == Targets::responses ? Loss::squared : Loss::cross_entropy};
}

std::vector<float> random_parameters(const Shape& shape, const Problem& problem) {
  std::vector<float> parameters;
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const std::size_t inputs = shape.widths[layer];
    const std::size_t outputs = shape.widths[layer + 1];
    const std::uint64_t key = kernels::random_bits(problem.seed, layer);
    const auto weights =
        random_floats(inputs * outputs, key, std::sqrt(6.0F / static_cast<float>(inputs)));
    auto biases = random_floats(outputs, key + 1, 0.1F);
    if (problem.dead_units && layer + 1 < shape.layers()) {
      for (std::size_t unit = 1; unit < outputs; unit += 3) biases[unit] = -50;
      for (std::size_t unit = 2; unit < outputs; unit += 3) biases[unit] = -0.8F;
    }
    parameters.insert(parameters.end(), weights.begin(), weights.end());
    parameters.insert(parameters.end(), biases.begin(), biases.end());
  }
  return parameters;
}

}  // namespace

std::vector<float> random_floats(std::size_t count, std::uint64_t seed, float scale) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] =
        scale * static_cast<float>(2 * kernels::unit_interval(kernels::random_bits(seed, i)) - 1);
  }
  return values;
}

std::vector<Problem> ragged_problems(bool small_only) {
  std::vector<Problem> problems{{{1, 2}, 1, 1},
                                {{1, 1, 1, 2}, 5, 5},
                                {{3, 7, 5, 3}, 37, 37, Targets::probabilities},
                                {{2, 17, 9, 4}, 17, 17, Targets::responses},
                                {{1, 18, 18, 18, 2}, 128, 128, Targets::labels, 1, true},
                                {{9, 6, 13, 1}, 300, 300, Targets::responses, 1, true},
                                {{5, 51, 3, 19}, 49, 49},
                                {{4, 10, 3}, 270, 270, Targets::huber, 1, false, true},
                                {{3, 9, 6}, 21, 21, Targets::quantiles, 1, true, true}};
  if (!small_only) {
    problems.push_back({{70, 65, 131, 10}, 35, 35, Targets::labels, 1, true});
    problems.push_back({{2, 64, 67, 3}, 530, 530, Targets::probabilities});
  }
  return problems;
}

Job make_job(const Problem& problem) {
  const Shape shape = shape_for(problem);
  const std::size_t total = problem.samples + kValidationSamples;
  const auto data = std::make_shared<OwnedData>();
  data->inputs = random_floats(total * shape.inputs(), problem.seed + 100);
  data->targets = random_floats(total * shape.targets(), problem.seed + 200);
  for (std::size_t sample = 0; sample < total && shape.loss == Loss::cross_entropy; ++sample) {
    const std::span row(&data->targets[sample * shape.outputs()], shape.outputs());
    row[0] += data->inputs[sample * shape.inputs()];  // Something to learn.
    for (float& value : row) value += 2.5F;
    const float sum = std::accumulate(row.begin(), row.end(), 0.0F);
    for (float& value : row) value /= sum;
    data->labels.push_back(
        static_cast<int>(std::max_element(row.begin(), row.end()) - row.begin()));
  }
  for (std::size_t sample = 0; sample < total && problem.weighted; ++sample) {
    data->weights.push_back(static_cast<float>((sample * sample + sample / 3 + 1) % 5));
  }
  const bool labelled = problem.targets == Targets::labels;
  const DataView all{total, data->inputs.data(), labelled ? data->labels.data() : nullptr,
                     labelled ? nullptr : data->targets.data(),
                     problem.weighted ? data->weights.data() : nullptr};
  return {.shape = shape,
          .parameters = random_parameters(shape, problem),
          .training = slice(shape, all, 0, problem.samples),
          .validation = slice(shape, all, problem.samples, total),
          .settings = {.batch_size = problem.batch_size,
                       .reshuffle = false,
                       .max_epochs = 2,
                       .keep = Keep::last_epoch},
          .seed = problem.seed,
          .data_owner = data};
}

ListFleet::ListFleet(std::vector<Job> jobs) : results(jobs.size()), jobs_(std::move(jobs)) {}
ListFleet::~ListFleet() = default;

std::optional<Job> ListFleet::next() {
  const std::size_t index = std::atomic_ref(served_).fetch_add(1);
  if (index >= jobs_.size()) return std::nullopt;
  jobs_[index].id = index;
  return jobs_[index];
}

std::vector<FitResult> fit_all(const Backend& backend, std::vector<Job> jobs) {
  ListFleet fleet(std::move(jobs));
  backend.fit(fleet);
  return std::move(fleet.results);
}

FitResult fit_one(const Backend& backend, const Job& job) { return fit_all(backend, {job})[0]; }

std::vector<float> predict_all(Predictor& predictor, const Shape& shape, const DataView& data,
                               Output kind) {
  std::vector<float> outputs(data.size * shape.outputs(), std::nanf(""));
  predictor.predict({data.inputs, data.size * shape.inputs()}, outputs, kind);
  return outputs;
}

std::vector<std::uint32_t> bits_of(std::span<const float> values) {
  std::vector<std::uint32_t> bits;
  for (const float value : values) bits.push_back(std::bit_cast<std::uint32_t>(value));
  return bits;
}

std::vector<std::uint32_t> bits_of(const FitResult& result) {
  std::vector<float> values{static_cast<float>(result.stop_reason),
                            static_cast<float>(result.kept_epoch), result.training_loss,
                            result.validation_loss};
  for (const EpochLoss& loss : result.history) {
    values.insert(values.end(), {loss.training, loss.validation, loss.penalty});
  }
  values.insert(values.end(), result.parameters.begin(), result.parameters.end());
  return bits_of(values);
}

double largest_error(std::span<const float> actual, std::span<const double> expected) {
  if (actual.size() != expected.size()) return kUnbounded;
  double largest = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double error = std::abs(actual[i] - expected[i]);
    if (std::isnan(error)) return kUnbounded;
    largest = std::max(largest, error);
  }
  return largest;
}

}  // namespace mlpfleet::testing

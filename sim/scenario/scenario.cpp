#include "sim/scenario/scenario.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "mlpfleet/error.hpp"
#include "sim/scenario/boxes.hpp"
#include "sim/scenario/density.hpp"
#include "sim/scenario/stream.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kProbabilityRounding = 1e-12;  // A probability this far below 0 is taken as 0.
constexpr double kSumTolerance = 1e-6;
constexpr double kLargestResponse = 1e18;  // Its square must fit fp32.
constexpr std::size_t kPointsPerBlock = 1'024;

// The children of a stream's key.
constexpr std::uint64_t kInputStream = 0;
constexpr std::uint64_t kTargetStream = 1;

void demand(bool holds, const std::string& message) {
  if (!holds) throw InvalidInput(message);
}

const ScenarioDescription& checked(const ScenarioDescription& scenario) {
  demand(scenario.dimension >= 1 && scenario.dimension <= kMaxDimension,
         fmt::format("dimension must be from 1 to {}, not {}", kMaxDimension, scenario.dimension));
  demand(scenario.beta.value_or(1) > 0, "beta must be above 0");
  if (!scenario.is_regression()) {
    demand(scenario.outputs() >= 2 && scenario.outputs() <= kMaxClasses,
           fmt::format("give a function, or probabilities for 2 to {} classes, not {}", kMaxClasses,
                       scenario.outputs()));
    demand(scenario.alpha.value_or(0) >= 0, "alpha must be 0 or more");
    demand(scenario.composition.empty(), "composition belongs to a function, not to probabilities");
    demand(!scenario.noise && scenario.noise_formula.empty() && scenario.noise_law == NoiseLaw(),
           "noise belongs to a function, not to probabilities");
    return scenario;
  }
  demand(scenario.probabilities.empty(), "give probabilities or a function, not both");
  demand(!scenario.alpha, "alpha belongs to probabilities, not to a function");
  demand(
      scenario.noise_level() >= 0 && scenario.noise_level() <= kLargestResponse,
      fmt::format("noise must be from 0 to {}, not {}", kLargestResponse, scenario.noise_level()));
  for (const CompositionStage& stage : scenario.composition) {
    demand(stage.variables >= 1 && stage.beta > 0,
           "each stage of a composition needs at least one variable and a beta above 0");
  }
  return scenario;
}

std::vector<std::string> output_formulas(const ScenarioDescription& scenario) {
  return scenario.is_regression() ? std::vector{scenario.function} : scenario.probabilities;
}

auto naming_scenario(const std::string& name, auto action) {
  try {
    return action();
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("scenario \"{}\": {}", name, error.what()));
  }
}

/// Never a class of probability 0, even where the sum falls a rounding short of 1.
std::int32_t draw_label(const double* probabilities, std::size_t classes, double uniform) {
  std::int32_t label = 0;
  double below = 0;
  for (std::size_t k = 0; k + 1 < classes; ++k) label += uniform >= (below += probabilities[k]);
  while (probabilities[label] == 0) --label;
  return label;
}

}  // namespace

struct Scenario::Parts {
  ScenarioDescription description;
  std::size_t dimension = description.dimension;
  std::size_t outputs = description.outputs();
  std::vector<std::string> names = input_names(description.dimension);
  Formulas formulas{output_formulas(description), names};
  std::optional<DensitySampler> density;
  std::optional<Formulas> noise;

  explicit Parts(const ScenarioDescription& given) : description(checked(given)) {
    check_at(probe_points(description.dimension));
    const auto search = [&](const std::string& text, Interval allowed) {
      check_at(find_suspects(Formulas({text}, names), description.dimension, allowed).points);
    };
    if (description.is_regression()) {
      search(description.function, {-kLargestResponse, kLargestResponse});
    } else {
      for (const std::string& text : description.probabilities) {
        search(text, {-kProbabilityRounding, 1 + kSumTolerance});
      }
      const std::string sum = fmt::format("({})", fmt::join(description.probabilities, ")+("));
      if (sum.size() <= kMaxFormulaLength) search(sum, {1 - kSumTolerance, 1 + kSumTolerance});
    }
    if (!description.density.empty()) density.emplace(description.density, description.dimension);
    if (description.noise_formula.empty()) return;
    noise.emplace(std::vector{description.noise_formula}, names);
    static_cast<void>(checked_scales(*noise, probe_points(description.dimension)));
    static_cast<void>(checked_scales(
        *noise, find_suspects(*noise, description.dimension, {0, kLargestResponse}).points));
  }

  [[nodiscard]] std::vector<double> checked_scales(const Formulas& formula,
                                                   std::span<const double> points) const {
    std::vector<double> scales(points.size() / dimension);
    formula.evaluate(points, scales);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      if (scales[i] >= 0 && scales[i] <= kLargestResponse) continue;
      throw InvalidInput(fmt::format(
          "the noise \"{}\" is {:.9g} at {}; it must be from 0 to {}", description.noise_formula,
          scales[i], describe_point(points.subspan(i * dimension, dimension)), kLargestResponse));
    }
    return scales;
  }

  [[nodiscard]] std::vector<double> noise_scales(std::span<const float> inputs) const {
    if (!noise) return std::vector<double>(inputs.size() / dimension, description.noise_level());
    return naming_scenario(description.name, [&] {
      return checked_scales(*noise, std::vector<double>(inputs.begin(), inputs.end()));
    });
  }

  void check_at(std::span<const double> points) const {
    std::vector<double> values(points.size() / dimension * outputs);
    evaluate(points, values);
  }

  [[noreturn]] void refuse(std::span<const double> point, const double* values) const {
    const std::string where = describe_point(point);
    const auto value_text = [](double x) {
      return std::isnan(x) ? "not a number" : fmt::format("{:.9g}", x);
    };
    demand(!description.is_regression(),
           fmt::format("the function \"{}\" is {} at {}; it must be finite, and below {} in size",
                       description.function, value_text(values[0]), where, kLargestResponse));
    double sum = 0;
    for (std::size_t k = 0; k < outputs; ++k) {
      demand(std::isfinite(values[k]) && values[k] >= -kProbabilityRounding,
             fmt::format("the probability \"{}\" is {} at {}; it must be finite and not negative",
                         description.probabilities[k], value_text(values[k]), where));
      sum += values[k];
    }
    throw InvalidInput(fmt::format("the probabilities \"{}\" sum to {} at {}; they must sum to 1",
                                   fmt::join(description.probabilities, "\", \""), value_text(sum),
                                   where));
  }

  void evaluate(std::span<const double> points, std::span<double> values) const {
    formulas.evaluate(points, values);
    const bool regression = description.is_regression();
    for (std::size_t i = 0; i * outputs < values.size(); ++i) {
      double* row = &values[i * outputs];
      double sum = 0;
      double least = 0;
      for (std::size_t k = 0; k < outputs; ++k) {
        sum += row[k];
        least = std::min(least, row[k]);
      }
      const bool valid = regression
                             ? std::abs(sum) <= kLargestResponse
                             : least >= -kProbabilityRounding && std::abs(sum - 1) <= kSumTolerance;
      if (!valid) refuse(points.subspan(i * dimension, dimension), row);
      if (!regression && (least < 0 || std::abs(sum - 1) > kProbabilityRounding)) {
        for (std::size_t k = 0; k < outputs; ++k) row[k] = std::max(0.0, row[k]) / sum;
      }
    }
  }

  void truth(std::span<const float> inputs, std::span<double> values) const {
    naming_scenario(description.name,
                    [&] { evaluate(std::vector<double>(inputs.begin(), inputs.end()), values); });
  }
};

Scenario::Scenario(ScenarioDescription description)
    : parts_(naming_scenario(description.name,
                             [&] { return std::make_shared<Parts>(description); })) {}

Scenario Scenario::from_new_input(const ScenarioDescription& description) {
  naming_scenario(description.name, [&] {
    refuse_chained_comparisons(description.density);
    refuse_chained_comparisons(description.noise_formula);
    for (const std::string& text : output_formulas(description)) refuse_chained_comparisons(text);
  });
  return Scenario(description);
}

const ScenarioDescription& Scenario::description() const { return parts_->description; }

std::vector<float> Scenario::sample_inputs(std::uint64_t key, std::size_t size,
                                           std::size_t first) const {
  const std::size_t d = parts_->dimension;
  const std::uint64_t stream = kernels::random_bits(key, kInputStream);
  std::vector<float> inputs(size * d);
  if (!parts_->density) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = static_cast<float>(uniform_at(stream, first * d + i));
    }
    return inputs;
  }
  naming_scenario(description().name, [&] {
    for (std::size_t done = 0; done < size; done += kPointsPerBlock) {
      const std::size_t count = std::min(kPointsPerBlock, size - done);
      parts_->density->sample(stream, first + done, {&inputs[done * d], count * d});
    }
  });
  return inputs;
}

std::vector<double> Scenario::truth(std::span<const float> inputs) const {
  const std::size_t d = parts_->dimension;
  const std::size_t width = parts_->outputs;
  const std::size_t size = inputs.size() / d;
  std::vector<double> values(size * width);
  for (std::size_t done = 0; done < size; done += kPointsPerBlock) {
    const std::size_t count = std::min(kPointsPerBlock, size - done);
    parts_->truth(inputs.subspan(done * d, count * d), {&values[done * width], count * width});
  }
  return values;
}

std::vector<double> Scenario::quantiles(std::span<const float> inputs,
                                        std::span<const float> levels) const {
  const std::vector<double> centres = truth(inputs);
  const std::vector<double> scales = parts_->noise_scales(inputs);
  std::vector<double> values(centres.size() * levels.size());
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const double offset = description().noise_law.quantile(levels[k]);
    for (std::size_t i = 0; i < centres.size(); ++i)
      values[i * levels.size() + k] = centres[i] + scales[i] * offset;
  }
  return values;
}

Dataset Scenario::sample(std::uint64_t key, std::size_t size, Targets targets,
                         std::size_t first) const {
  const std::size_t d = parts_->dimension;
  const std::size_t width = parts_->outputs;
  const std::uint64_t stream = kernels::random_bits(key, kTargetStream);
  const bool labelled = targets == Targets::sampled && !description().is_regression();
  Dataset data{.size = size, .inputs = sample_inputs(key, size, first)};
  if (labelled) {
    data.labels.resize(size);
  } else {
    data.targets.reserve(size * width);
  }
  for (std::size_t done = 0; done < size; done += kPointsPerBlock) {
    const std::size_t count = std::min(kPointsPerBlock, size - done);
    std::vector<double> values = truth({&data.inputs[done * d], count * d});
    if (labelled) {
      for (std::size_t i = 0; i < count; ++i) {
        data.labels[done + i] =
            draw_label(&values[i * width], width, uniform_at(stream, first + done + i));
      }
      continue;
    }
    if (targets == Targets::sampled) {
      description().noise_law.add(
          stream, first + done,
          parts_->noise_scales(std::span<const float>(&data.inputs[done * d], count * d)), values);
    }
    data.targets.insert(data.targets.end(), values.begin(), values.end());
  }
  return data;
}

}  // namespace mlpfleet::sim

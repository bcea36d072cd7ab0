#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "mlpfleet/train.hpp"
#include "python/src/bindings.hpp"
#include "sim/design/study_file.hpp"
#include "sim/scenario/stream.hpp"
#include "sim/statistics/rates.hpp"
#include "sim/statistics/risk.hpp"
#include "support/files.hpp"
#include "support/require.hpp"

namespace mlpfleet::python {
namespace {

using sim::Scenario;

/// Points `0` to `size - 1` of a stream, a block at a time so that Ctrl-C need not wait for all.
sim::Dataset draw(const Scenario& scenario, std::uint64_t key, std::int64_t size,
                  sim::Targets targets) {
  require_between("the number of points", size, 1, kMaxSamples);
  return interruptibly([&](const std::stop_token& stop) {
    constexpr std::size_t kBlock = 1 << 14;
    const auto append = [](auto& all, const auto& part) {
      all.insert(all.end(), part.begin(), part.end());
    };
    sim::Dataset all{static_cast<std::size_t>(size)};
    all.inputs.reserve(all.size * scenario.dimension());
    for (std::size_t first = 0; first < all.size && !stop.stop_requested(); first += kBlock) {
      const auto part = scenario.sample(key, std::min(kBlock, all.size - first), targets, first);
      append(all.inputs, part.inputs);
      append(all.labels, part.labels);
      append(all.targets, part.targets);
    }
    return all;
  });
}

using InputsAndTargets = std::pair<ArrayOut<float>, nb::ndarray<nb::numpy>>;

InputsAndTargets sample(const Scenario& scenario, std::int64_t size, std::int64_t seed,
                        std::int64_t replication) {
  require(replication >= 0 && seed >= 0, "replication and seed must be at least 0");
  const std::uint64_t key =
      sim::stream_key(seed, scenario.description().name, size, replication, sim::Role::training);
  sim::Dataset data = draw(scenario, key, size, sim::Targets::sampled);
  using Any = nb::ndarray<nb::numpy>;
  return {to_numpy(std::move(data.inputs), {data.size, std::size_t(scenario.dimension())}),
          data.labels.empty() ? Any(to_numpy(std::move(data.targets)))
                              : Any(to_numpy(std::move(data.labels)))};
}

ArrayOut<float> test_inputs(const Scenario& scenario, std::int64_t size, std::int64_t seed) {
  require(seed >= 0, "seed must be at least 0");
  const std::uint64_t key =
      sim::stream_key(seed, scenario.description().name, 0, 0, sim::Role::test);
  sim::Dataset data = draw(scenario, key, size, sim::Targets::exact);
  return to_numpy(std::move(data.inputs), {data.size, std::size_t(scenario.dimension())});
}

std::span<const float> points_of(const Scenario& scenario, const ArrayIn<float, 2>& inputs) {
  require_count("columns of inputs", inputs.shape(1), scenario.dimension());
  const std::span points(inputs.data(), inputs.size());
  require(!points.empty(), "there are no inputs");
  require(std::all_of(points.begin(), points.end(), [](float x) { return x >= 0 && x <= 1; }),
          "a scenario's inputs must be from 0 to 1");
  return points;
}

ArrayOut<double> truth(const Scenario& scenario, const ArrayIn<float, 2>& inputs) {
  const std::span points = points_of(scenario, inputs);
  return to_numpy(interruptibly([&](const std::stop_token&) { return scenario.truth(points); }),
                  {inputs.shape(0), std::size_t(scenario.outputs())});
}

sim::Risks risks(const Scenario& scenario, const ArrayIn<float, 2>& inputs,
                 const ArrayIn<double, 2>& predictions, double truncation) {
  const std::span points = points_of(scenario, inputs);
  const std::size_t width = scenario.outputs();
  require_count("rows of predictions", predictions.shape(0), inputs.shape(0));
  require_count("columns of predictions", predictions.shape(1), width);
  require(truncation > 0, "truncation must be above 0");
  const bool regression = scenario.description().is_regression();
  return interruptibly([&](const std::stop_token&) {
    std::vector<float> scored;
    for (std::size_t row = 0; row < predictions.shape(0); ++row) {
      const std::span values(predictions.data() + row * width, width);
      require(regression ? std::isfinite(values[0]) : are_probabilities(values),
              regression ? "a prediction is not finite"
                         : "each row of predictions must be at least 0, with a sum of 1");
      for (const double value : values) {
        scored.push_back(static_cast<float>(regression ? value : std::log(value)));
      }
    }
    return sim::TestSet(scenario, {points.begin(), points.end()}).score(scored, truncation);
  });
}

Scenario find_scenario(const std::string& name, const std::string& study) {
  return Scenario(
      sim::load_design(study, {.scenarios = {name}}, support::read_file_if_present).scenario(name));
}

sim::NoiseLaw law_named(const std::string& name) try {
  return sim::NoiseLaw::named(name);
} catch (const InvalidInput& error) {
  throw InvalidInput(std::string("noise_law ") + error.what());
}

Scenario define_scenario(const std::string& name, int dimension, const std::string& density,
                         const std::vector<std::string>& probabilities, const std::string& function,
                         std::optional<double> noise, const std::string& noise_formula,
                         const std::string& noise_law) {
  return Scenario::from_new_input({.name = name,
                                   .dimension = dimension,
                                   .density = density,
                                   .probabilities = probabilities,
                                   .function = function,
                                   .noise = noise,
                                   .noise_formula = noise_formula,
                                   .noise_law = law_named(noise_law)});
}

/// What a pickle holds: the description, so that it needs no study file.
using ScenarioState =
    std::tuple<std::string, int, std::string, std::vector<std::string>, std::optional<double>,
               std::optional<double>, std::string, std::optional<double>,
               std::vector<std::pair<int, double>>, std::string, std::string>;

ScenarioState state_of(const Scenario& scenario) {
  const sim::ScenarioDescription& own = scenario.description();
  std::vector<std::pair<int, double>> stages;
  for (const auto& [variables, beta] : own.composition) stages.emplace_back(variables, beta);
  return {own.name,  own.dimension,     own.density,         own.probabilities,
          own.alpha, own.beta,          own.function,        own.noise,
          stages,    own.noise_formula, own.noise_law.name()};
}

void restore(Scenario& scenario, const ScenarioState& state) {
  sim::ScenarioDescription own;
  std::vector<std::pair<int, double>> stages;
  std::string law;
  std::tie(own.name, own.dimension, own.density, own.probabilities, own.alpha, own.beta,
           own.function, own.noise, stages, own.noise_formula, law) = state;
  own.noise_law = law_named(law);
  for (const auto& [variables, beta] : stages) own.composition.push_back({variables, beta});
  new (&scenario) Scenario(own);
}

}  // namespace

void bind_scenarios(nb::module_& module) {
  nb::class_<sim::Risks>(module, "Risks")
      .def_ro("kl", &sim::Risks::kl)
      .def_ro("kl_truncated", &sim::Risks::kl_truncated)
      .def_ro("mse", &sim::Risks::mse)
      .def_ro("max_error", &sim::Risks::max_error);
  nb::class_<sim::RateFit>(module, "RateFit")
      .def_ro("theta1", &sim::RateFit::theta1)
      .def_ro("theta2", &sim::RateFit::theta2)
      .def_ro("theta2_low", &sim::RateFit::theta2_low)
      .def_ro("theta2_high", &sim::RateFit::theta2_high)
      .def_ro("slope", &sim::RateFit::slope);
  nb::class_<Scenario>(module, "Scenario")
      .def_prop_ro("name", [](const Scenario& self) { return self.description().name; })
      .def_prop_ro("dimension", &Scenario::dimension)
      .def_prop_ro("is_regression",
                   [](const Scenario& self) { return self.description().is_regression(); })
      .def_prop_ro("theory_exponent",
                   [](const Scenario& self) { return sim::theory_exponent(self.description()); })
      .def("sample", sample)
      .def("test_inputs", test_inputs)
      .def("truth", truth)
      .def("risks", risks)
      .def("__getstate__", state_of)
      .def("__setstate__", restore);
  const nb::call_guard<WithoutGil> without_gil;
  module.def("find_scenario", find_scenario, without_gil);
  using nb::literals::operator""_a;
  module.def("define_scenario", define_scenario, "name"_a, "dimension"_a, "density"_a,
             "probabilities"_a, "function"_a, "noise"_a.none(), "noise_formula"_a, "noise_law"_a,
             without_gil);
  module.def(
      "fit_rate",
      [](const sim::RisksBySize& by_size, double log_power, const std::string& summary) {
        return sim::fit_rate(
            by_size,
            {.log_power = log_power,
             .summary = static_cast<sim::Summary>(choose("summary", sim::kSummaryNames, summary))});
      },
      without_gil);
}

}  // namespace mlpfleet::python

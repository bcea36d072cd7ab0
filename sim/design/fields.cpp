#include "sim/design/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>

#include "mlpfleet/error.hpp"
#include "sim/design/limits.hpp"
#include "sim/formula/formula.hpp"
#include "sim/statistics/rates.hpp"

namespace mlpfleet::sim {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The numbers that a key takes, and how to say so.
struct Range {
  double lowest;
  double highest;
  const char* words;
};

constexpr Range kPositive = {1e-30, 1e30, "a positive number"};
constexpr Range kPositiveOrInf = {1e-30, kInfinity, "a positive number or inf"};
constexpr Range kNotNegative = {0, 1e30, "a number, 0 or more"};
constexpr Range kNotNegativeOrInf = {0, kInfinity, "a number, 0 or more, or inf"};
constexpr Range kDecay = {0, 1 - 1e-7, "a number from 0 to below 1"};

[[noreturn]] void must_be(std::string_view what) {
  throw InvalidInput(fmt::format("must be {}", what));
}

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = value.as<std::int64_t>()) return static_cast<double>(*whole);
  if (const auto* real = value.as<double>()) return *real + 0.0;  // No -0.
  return std::nullopt;
}

std::string number_text(double value) { return fmt::format("{}", value); }

[[noreturn]] void must_be(std::string_view what, const Value& given) {
  if (const auto number = as_number(given)) must_be(fmt::format("{}, not {}", what, *number));
  const auto* text = given.as<std::string>();
  if (text == nullptr) must_be(what);
  must_be(fmt::format("{}, not {}", what, toml_string(text->substr(0, kMaxNameBytes))));
}

double read_real(const Value& value, const Range& range) {
  const auto number = as_number(value);
  if (!number || !(*number >= range.lowest && *number <= range.highest)) {
    must_be(range.words, value);
  }
  return *number;
}

int read_whole(const Value& value, int lowest, int highest) {
  const auto number = as_number(value);
  if (!number || *number != std::floor(*number) || *number < lowest || *number > highest) {
    must_be(fmt::format("a whole number from {} to {}", lowest, highest), value);
  }
  return static_cast<int>(*number);
}

std::string read_formula(const Value& value) {
  if (const auto number = as_number(value)) return number_text(*number);
  const auto* text = value.as<std::string>();
  if (text == nullptr) must_be("a number, or a formula in quotes");
  if (text->size() > kMaxFormulaLength) {
    must_be(fmt::format("a formula of at most {} characters", kMaxFormulaLength));
  }
  return *text;
}

InN read_in_n(const Value& value) {
  InN formula{read_formula(value)};
  try {
    Formulas({formula.text}, {"n"});
  } catch (const InvalidInput& error) {
    must_be(fmt::format("a number or a formula in n: {}", error.what()));
  }
  return formula;
}

std::string in_n_text(const InN& formula) {
  const bool is_number = number_text(std::strtod(formula.text.c_str(), nullptr)) == formula.text;
  return is_number ? formula.text : toml_string(formula.text);
}

template <class Read>
auto read_list(const Value& value, int longest, const Read& read_item) {
  const auto* items = value.as<std::vector<Value>>();
  if (items == nullptr) must_be("a list in [brackets]");
  if (std::ssize(*items) > longest) must_be(fmt::format("a list of at most {} items", longest));
  std::vector<decltype(read_item(value))> list;
  for (const Value& item : *items) list.push_back(read_item(item));
  return list;
}

std::string list_text(const auto& list, const auto& item_text) {
  std::string text;
  for (const auto& item : list) text += (text.empty() ? "" : ", ") + item_text(item);
  return "[" + text + "]";
}

std::array<Value, 2> read_pair(const Value& value, std::string_view words) {
  const auto* items = value.as<std::vector<Value>>();
  if (items == nullptr || items->size() != 2) must_be(words);
  return {items->front(), items->back()};
}

Field flag(const char* key, bool& member) {
  return {key,
          [&member](const Value& value) {
            if (value.as<bool>() == nullptr) must_be("true or false", value);
            member = *value.as<bool>();
          },
          [&member] { return member ? "true" : "false"; }};
}

Field whole(const char* key, int& member, int lowest, int highest) {
  return {key, [=, &member](const Value& value) { member = read_whole(value, lowest, highest); },
          [&member] { return std::to_string(member); }};
}

Field real(const char* key, double& member, const Range& range) {
  return {key, [range, &member](const Value& value) { member = read_real(value, range); },
          [&member] { return number_text(member); }};
}

Field real(const char* key, std::optional<double>& member, const Range& range) {
  return {key, [range, &member](const Value& value) { member = read_real(value, range); },
          [&member] { return member ? number_text(*member) : ""; }};
}

Field span(const char* key, std::array<double, 2>& member) {
  return {key,
          [&member](const Value& value) {
            const auto ends = read_pair(value, "[lowest, highest]");
            member = {read_real(ends[0], kNotNegative), read_real(ends[1], kNotNegative)};
            if (member[0] > member[1]) must_be("[lowest, highest]");
          },
          [&member] { return list_text(member, number_text); }};
}

Field in_n(const char* key, InN& member) {
  return {key, [&member](const Value& value) { member = read_in_n(value); },
          [&member] { return in_n_text(member); }};
}

Field in_x(const char* key, std::string& member) {
  return {key, [&member](const Value& value) { member = read_formula(value); },
          [&member] { return member.empty() ? "" : toml_string(member); }};
}

/// `names` are in the order of the enumerators.
Field choice_by_index(const char* key, std::uint8_t& index, std::vector<std::string> names) {
  return {key,
          [names, &index](const Value& value) {
            const auto* text = value.as<std::string>();
            const auto found = std::find(names.begin(), names.end(), text ? *text : "");
            if (found == names.end()) must_be("one of " + list_text(names, toml_string), value);
            index = static_cast<std::uint8_t>(found - names.begin());
          },
          [names, &index] { return toml_string(names.at(index)); }};
}

template <class Enum>
Field choice(const char* key, Enum& member, std::vector<std::string> names) {
  static_assert(sizeof member == 1);
  return choice_by_index(key, reinterpret_cast<std::uint8_t&>(member), std::move(names));
}

Field not_for_runs(Field field) {
  field.changes_runs = false;
  return field;
}

/// `depth` and `width` on the one hand, and `widths` on the other: the later to be set counts.
Field unless_widths(const char* key, InN& member, std::vector<InN>& widths) {
  return {key,
          [&](const Value& value) {
            member = read_in_n(value);
            widths.clear();
          },
          [&] { return widths.empty() ? in_n_text(member) : ""; }};
}

Field widths_field(NetworkSettings& network) {
  return {
      "network.widths",
      [&network](const Value& value) {
        network.widths = read_list(value, kMaxLayers - 1, read_in_n);
        if (network.widths.empty()) network.depth = {"0"};
      },
      [&network] { return network.widths.empty() ? "" : list_text(network.widths, in_n_text); }};
}

Field sizes_field(std::vector<int>& sizes) {
  return {"sizes",
          [&sizes](const Value& value) {
            sizes = read_list(value, kMaxSizes,
                              [](const Value& item) { return read_whole(item, 1, kMaxSize); });
            if (sizes.empty()) must_be("a list of at least one size");
            std::sort(sizes.begin(), sizes.end());
            sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
          },
          [&sizes] { return list_text(sizes, [](int n) { return std::to_string(n); }); }};
}

Field seed_field(std::int64_t& seed) {
  return {"seed",
          [&seed](const Value& value) {
            const auto* given = value.as<std::int64_t>();
            if (given == nullptr || *given < 0) must_be("a whole number, 0 or more", value);
            seed = *given;
          },
          [&seed] { return std::to_string(seed); }};
}

Field composition_field(std::vector<CompositionStage>& stages) {
  const auto read_stage = [](const Value& item) {
    const auto pair = read_pair(item, "a list of [variables, smoothness] pairs");
    return CompositionStage{read_whole(pair[0], 1, kMaxSize), read_real(pair[1], kPositiveOrInf)};
  };
  const auto stage_text = [](const CompositionStage& stage) {
    return fmt::format("[{}, {}]", stage.variables, stage.beta);
  };
  return {"composition",
          [=, &stages](const Value& value) { stages = read_list(value, kMaxLayers, read_stage); },
          [=, &stages] { return stages.empty() ? "" : list_text(stages, stage_text); }};
}

}  // namespace

std::vector<Field> fields(Design& design) {
  EvaluationSettings& evaluation = design.evaluation;
  SearchSettings& search = design.search;
  return {
      not_for_runs(sizes_field(design.sizes)),
      not_for_runs(whole("replications", design.replications, 1, kMaxRuns)),
      seed_field(design.seed),
      not_for_runs(choice("keep_networks", design.keep_networks, {"first", "all"})),
      whole("evaluation.test_size", evaluation.test_size, 1, kMaxSize),
      real("evaluation.truncation", evaluation.truncation, kPositiveOrInf),
      real("evaluation.sparsity_threshold", evaluation.sparsity_threshold, kNotNegative),
      not_for_runs(real("rates.log_power", design.rates.log_power,
                        {-kMaxLogPower, kMaxLogPower, "from -100 to 100"})),
      not_for_runs(
          whole("rates.resamples", design.rates.resamples, kFewestResamples, kMostResamples)),
      not_for_runs(whole("search.trials", search.trials, 1, 10'000)),
      not_for_runs(whole("search.batch", search.batch, 1, kMaxVariants)),
      not_for_runs(span("search.learning_rate", search.learning_rate)),
      not_for_runs(span("search.l1", search.l1)),
      not_for_runs(span("search.depth_factor", search.depth_factor)),
      not_for_runs(span("search.width_exponent", search.width_exponent)),
  };
}

std::vector<Field> fields(Settings& settings) {
  NetworkSettings& network = settings.network;
  TrainingInN& training = settings.training;
  RetrainingSettings& retraining = settings.retraining;
  return {
      choice("estimator", settings.estimator, {"network", "nearest_neighbours"}),
      unless_widths("network.depth", network.depth, network.widths),
      unless_widths("network.width", network.width, network.widths),
      widths_field(network),
      real("network.output_bound", network.output_bound, kPositiveOrInf),
      real("network.parameter_bound", network.parameter_bound, kPositiveOrInf),
      in_n("training.learning_rate", training.learning_rate),
      in_n("training.l1", training.l1),
      flag("training.l1_on_biases", training.l1_on_biases),
      choice("training.optimizer", training.optimizer, {"adam", "sgd"}),
      choice("training.schedule", training.schedule, {"constant", "cosine"}),
      real("training.beta1", training.beta1, kDecay),
      real("training.beta2", training.beta2, kDecay),
      real("training.epsilon", training.epsilon, kPositive),
      in_n("training.batch_size", training.batch_size),
      flag("training.reshuffle", training.reshuffle),
      in_n("training.max_epochs", training.max_epochs),
      whole("training.patience", training.patience, 0, kMaxEpochs),
      real("training.min_gain", training.min_gain, kNotNegative),
      flag("training.monitor_penalty", training.monitor_penalty),
      choice("training.keep", training.keep, {"lowest_loss", "last_gain", "last_epoch"}),
      whole("training.restarts", training.restarts, 1, kMaxNetworksPerRun),
      whole("validation.size", settings.validation.size, 1, kMaxSize),
      choice("validation.targets", settings.validation.targets, {"sampled", "exact"}),
      flag("retraining.enabled", retraining.enabled),
      real("retraining.factor", retraining.factor, {1, 1e30, "a number, 1 or more"}),
      whole("retraining.first_replications", retraining.first_replications, 0, kMaxRuns),
      whole("retraining.first_networks", retraining.first_networks, 1, kMaxNetworksPerRun),
      whole("retraining.max_networks", retraining.max_networks, 1, kMaxNetworksPerRun),
  };
}

std::vector<Field> fields(ScenarioDescription& scenario) {
  std::vector<std::string>& probabilities = scenario.probabilities;
  Field noise = real("noise", scenario.noise, kNotNegative);
  noise.write = [&scenario] {
    return scenario.is_regression() ? number_text(scenario.noise_level()) : "";
  };
  return {
      whole("dimension", scenario.dimension, 1, kMaxDimension),
      in_x("density", scenario.density),
      {"probabilities",
       [&](const Value& value) { probabilities = read_list(value, kMaxClasses, read_formula); },
       [&] { return probabilities.empty() ? "" : list_text(probabilities, toml_string); }},
      in_x("function", scenario.function),
      noise,
      not_for_runs(real("alpha", scenario.alpha, kNotNegativeOrInf)),
      not_for_runs(real("beta", scenario.beta, kPositiveOrInf)),
      not_for_runs(composition_field(scenario.composition)),
  };
}

std::vector<std::string> read_names(const Value& value) {
  auto names = read_list(value, std::max(kMaxScenarios, kMaxVariants), [](const Value& item) {
    if (item.as<std::string>() == nullptr) must_be("a list of names in quotes");
    return *item.as<std::string>();
  });
  if (names.empty()) must_be("a list of at least one name");
  return names;
}

}  // namespace mlpfleet::sim

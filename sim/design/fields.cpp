#include "sim/design/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>

#include "mlpfleet/error.hpp"
#include "sim/design/limits.hpp"
#include "sim/formula/formula.hpp"
#include "sim/statistics/rates.hpp"

namespace mlpfleet::sim {
namespace {

using allowed::kNotNegative;
using allowed::kPositiveOrInf;
constexpr ValueRange kNotNegativeOrInf = {0, kUnbounded, "a number, 0 or more, or inf"};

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

double read_real(const Value& value, const ValueRange& range) {
  const auto number = as_number(value);
  if (!number || !range.holds(*number)) must_be(describe_range(range), value);
  return *number;
}

int read_whole(const Value& value, int lowest, int highest) {
  return static_cast<int>(read_real(value, ValueRange::whole(lowest, highest)));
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

FormulaInN read_in_n(const Value& value) {
  FormulaInN formula{read_formula(value)};
  try {
    Formulas({formula.text}, {"n"});
  } catch (const InvalidInput& error) {
    must_be(fmt::format("a number or a formula in n: {}", error.what()));
  }
  return formula;
}

std::string in_n_text(const FormulaInN& formula) {
  return formula.number() ? formula.text : toml_string(formula.text);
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

Field flag(const std::string& key, bool& member) {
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

Field real(const char* key, double& member, const ValueRange& range) {
  return {key, [range, &member](const Value& value) { member = read_real(value, range); },
          [&member] { return number_text(member); }};
}

Field real(const char* key, std::optional<double>& member, const ValueRange& range) {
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

/// A plain number is checked here, where a message can give its line.
Field in_n(const std::string& key, FormulaInN& member, const ValueRange& range) {
  return {key,
          [range, &member](const Value& value) {
            member = as_number(value) ? FormulaInN{number_text(read_real(value, range))}
                                      : read_in_n(value);
          },
          [&member] { return in_n_text(member); }};
}

Field or_automatic(Field field, FormulaInN& member) {
  field.read = [read = field.read, &member](const Value& value) {
    const auto* text = value.as<std::string>();
    if (text == nullptr || *text != kAutomatic) return read(value);
    member = {*text};
  };
  return field;
}

Field in_x(const char* key, std::string& member) {
  return {key, [&member](const Value& value) { member = read_formula(value); },
          [&member] { return member.empty() ? "" : toml_string(member); }};
}

/// `names` are in the order of the enumerators.
Field choice_by_index(const std::string& key, std::uint8_t& index, std::vector<std::string> names) {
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
Field choice(const std::string& key, Enum& member, std::vector<std::string> names) {
  static_assert(sizeof member == 1);
  return choice_by_index(key, reinterpret_cast<std::uint8_t&>(member), std::move(names));
}

Field not_for_runs(Field field) {
  field.changes_runs = false;
  return field;
}

/// `depth` and `width` on the one hand, and `widths` on the other: the later to be set counts.
Field unless_widths(const char* key, FormulaInN& member, std::vector<FormulaInN>& widths) {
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

Field quantiles_field(std::vector<double>& levels) {
  return {"training.quantiles",
          [&levels](const Value& value) {
            const auto read_level = [](const Value& item) {
              return read_real(item, {1e-6, 1 - 1e-6, "between 0 and 1"});
            };
            levels = as_number(value) ? std::vector{read_level(value)}
                                      : read_list(value, kMaxClasses - 1, read_level);
            std::ranges::sort(levels);
            if (levels.empty() || std::ranges::adjacent_find(levels) != levels.end())
              must_be("one or more different levels");
          },
          [&levels] { return list_text(levels, number_text); }};
}

std::vector<Field> noise_fields(ScenarioDescription& scenario) {
  const auto if_regression = [&scenario](const std::string& text) {
    return scenario.is_regression() ? text : "";
  };
  return {{"noise",
           [&scenario](const Value& value) {
             scenario.noise =
                 as_number(value) ? std::optional(read_real(value, kNotNegative)) : std::nullopt;
             scenario.noise_formula = scenario.noise ? "" : read_formula(value);
           },
           [=, &scenario] {
             return if_regression(scenario.noise_formula.empty()
                                      ? number_text(scenario.noise_level())
                                      : toml_string(scenario.noise_formula));
           }},
          {"noise_law",
           [&scenario](const Value& value) {
             scenario.noise_law =
                 NoiseLaw::named(value.as<std::string>() ? *value.as<std::string>() : "");
           },
           [=, &scenario] { return if_regression(toml_string(scenario.noise_law.name())); }}};
}

void add_training_fields(TrainingFormulas& training, std::vector<Field>& list) {
  for_each_setting(training.fixed, [&]<class Member>(Member& member, const SettingInfo& setting) {
    const ValueRange& range = setting.range;
    if constexpr (std::is_enum_v<Member>) {
      list.push_back(choice(key_of(setting), member, {range.choices.begin(), range.choices.end()}));
    } else if constexpr (std::is_same_v<Member, bool>) {
      list.push_back(flag(key_of(setting), member));
    } else {
      const auto entry =
          training.numbers.try_emplace(setting.name, FormulaInN{fmt::to_string(member)});
      const Field field = in_n(key_of(setting), entry.first->second, range);
      const bool may_be_automatic =
          field.key == "training.l1" || field.key == "training.batch_size";
      list.push_back(may_be_automatic ? or_automatic(field, entry.first->second) : field);
    }
  });
}

}  // namespace

std::string key_of(const SettingInfo& setting) {
  const std::string name = setting.name;
  return (name == "parameter_bound" ? "network." : "training.") + name;
}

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
      not_for_runs(choice("rates.summary", design.rates.summary,
                          {kSummaryNames.begin(), kSummaryNames.end()})),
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
  RetrainingSettings& retraining = settings.retraining;
  std::vector<Field> list = {
      choice("estimator", settings.estimator, {"network", "nearest_neighbours"}),
      unless_widths("network.depth", network.depth, network.widths),
      unless_widths("network.width", network.width, network.widths),
      widths_field(network),
      real("network.output_bound", network.output_bound, kPositiveOrInf),
      choice("network.initialisation", network.initialisation,
             {std::begin(kInitialisationNames), std::end(kInitialisationNames)}),
      flag("network.standardise", network.standardise),
  };
  add_training_fields(settings.training, list);
  list.insert(
      list.end(),
      {
          choice("training.loss", settings.training.loss, {"squared_error", "huber", "quantile"}),
          quantiles_field(settings.training.quantiles),
          in_n("training.huber_delta", settings.training.huber_delta, allowed::kDivisor),
          whole("training.restarts", settings.training.restarts, 1, kMaxNetworksPerRun),
          in_n("validation.size", settings.validation.size, ValueRange::whole(1, kMaxSize)),
          flag("validation.within_n", settings.validation.within_n),
          choice("validation.targets", settings.validation.targets, {"sampled", "exact"}),
          flag("retraining.enabled", retraining.enabled),
          real("retraining.factor", retraining.factor, {1, 1e30, "a number, 1 or more"}),
          whole("retraining.first_replications", retraining.first_replications, 0, kMaxRuns),
          whole("retraining.first_networks", retraining.first_networks, 1, kMaxNetworksPerRun),
          whole("retraining.max_networks", retraining.max_networks, 1, kMaxNetworksPerRun),
      });
  return list;
}

std::vector<Field> fields(ScenarioDescription& scenario) {
  std::vector<std::string>& probabilities = scenario.probabilities;
  const std::vector<Field> noise = noise_fields(scenario);
  return {
      whole("dimension", scenario.dimension, 1, kMaxDimension),
      in_x("density", scenario.density),
      {"probabilities",
       [&](const Value& value) { probabilities = read_list(value, kMaxClasses, read_formula); },
       [&] { return probabilities.empty() ? "" : list_text(probabilities, toml_string); }},
      in_x("function", scenario.function),
      noise[0],
      noise[1],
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

#include "sim/design/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "mlpfleet/error.hpp"
#include "mlpfleet/train.hpp"
#include "sim/design/fields.hpp"
#include "sim/design/limits.hpp"
#include "sim/formula/formula.hpp"

namespace mlpfleet::sim {
namespace {

template <class Named>
const Named* find_named(const std::vector<Named>& list, std::string_view name) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const Named& item) { return item.name == name; });
  return found == list.end() ? nullptr : &*found;
}

template <class Named>
const Named& require_named(const std::vector<Named>& list, const char* kind,
                           std::string_view name) {
  if (const Named* found = find_named(list, name)) return *found;
  std::vector<std::string> names;
  for (const Named& item : list) names.push_back(item.name);
  throw InvalidInput(fmt::format("the study has no {} {}; it has {}", kind, toml_string(name),
                                 fmt::join(names, ", ")));
}

double value_at(const std::string& key, const FormulaInN& formula, int n, const ValueRange& range) {
  const std::optional<double> number = formula.number();
  const double value = number ? *number : evaluate_in_n(formula.text, n);
  const bool is_whole = range.words == nullptr;
  // 4096^(1/3) misses 16 by a rounding error.
  const double meant =
      is_whole && std::abs(value - std::round(value)) <= 1e-9 ? std::round(value) : value;
  if (range.holds(meant)) return meant;
  throw InvalidInput(fmt::format(
      "{} must be {}, not {}{}", key,
      is_whole && range.holds(std::round(value)) ? "a whole number, as round(...) gives"
                                                 : describe_range(range),
      value, number ? "" : fmt::format(" ({} at n = {})", toml_string(formula.text), n)));
}

int whole_at(const char* key, const FormulaInN& formula, int n, int lowest, int highest) {
  return static_cast<int>(value_at(key, formula, n, ValueRange::whole(lowest, highest)));
}

TrainingSettings training_at(const TrainingFormulas& training, TaskKind task, int n) {
  const TrainingSettings automatic = resolved_settings({}, task, n);
  TrainingSettings settings = training.fixed;
  settings.l1 = automatic.l1;
  settings.batch_size = automatic.batch_size;
  for_each_setting(settings, [&]<class Member>(Member& member, const SettingInfo& setting) {
    const auto formula = training.numbers.find(setting.name);
    if (formula == training.numbers.end() || formula->second.text == kAutomatic) return;
    member = static_cast<Member>(value_at(key_of(setting), formula->second, n, setting.range));
  });
  return settings;
}

Shape shape_at(const NetworkSettings& network, const ScenarioDescription& scenario, int n) {
  Shape shape{.widths = {scenario.dimension}};
  for (const FormulaInN& width : network.widths) {
    shape.widths.push_back(whole_at("network.widths", width, n, 1, kMaxWidth));
  }
  if (network.widths.empty()) {
    const int depth = whole_at("network.depth", network.depth, n, 0, kMaxLayers - 1);
    const int width = whole_at("network.width", network.width, n, 1, kMaxWidth);
    shape.widths.resize(1 + depth, width);
  }
  shape.widths.push_back(scenario.outputs());
  if (scenario.is_regression()) {
    shape.loss = usual_loss(TaskKind::regression);
    shape.output_bound = static_cast<float>(network.output_bound);
  }
  return shape;
}

void check_data_size(const char* what, std::int64_t points, const ScenarioDescription& scenario) {
  const std::int64_t values = points * (scenario.dimension + scenario.outputs());
  if (values > kMaxDataValues) {
    throw InvalidInput(
        fmt::format("scenario {}: a {} set of {} points holds {} numbers, over the limit of {}",
                    toml_key(scenario.name), what, points, values, kMaxDataValues));
  }
}

void check_variant(const Settings& settings, const Design& design) {
  const RetrainingSettings& retraining = settings.retraining;
  if (retraining.enabled && retraining.first_networks > retraining.max_networks) {
    throw InvalidInput("retraining.first_networks must not be above retraining.max_networks");
  }
  for (const ScenarioDescription& scenario : design.scenarios) {
    for (const int n : design.sizes)
      check_data_size("validation", make_recipe(settings, scenario, n).validation_size, scenario);
  }
}

/// Adds a line for each key whose value would change a run.
template <class Part>
void list_differences(const std::string& where, Part older, Part newer, std::string& lines) {
  const std::vector<Field> olds = fields(older);
  const std::vector<Field> news = fields(newer);
  const auto text_of = [](const Field& field) {
    return field.write().empty() ? "not set" : field.write();
  };
  for (std::size_t i = 0; i < olds.size(); ++i) {
    if (olds[i].changes_runs && text_of(olds[i]) != text_of(news[i])) {
      lines += fmt::format("\n  {}{}: {} against {}", where, olds[i].key, text_of(olds[i]),
                           text_of(news[i]));
    }
  }
}

}  // namespace

std::optional<double> FormulaInN::number() const {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return fmt::format("{}", value) == text ? std::optional(value) : std::nullopt;
}

const ScenarioDescription& Design::scenario(std::string_view name) const {
  return require_named(scenarios, "scenario", name);
}

const Variant& Design::variant(std::string_view name) const {
  return require_named(variants, "variant", name);
}

Recipe make_recipe(const Settings& settings, const ScenarioDescription& scenario, int n) {
  const Shape shape = shape_at(settings.network, scenario, n);
  const ValidationSettings& validation = settings.validation;
  Recipe recipe = {shape, training_at(settings.training, task_of(shape.loss), n),
                   settings.network.initialisation,
                   whole_at("validation.size", validation.size, n, 1, kMaxSize)};
  if (validation.within_n && recipe.validation_size >= n) {
    throw InvalidInput(
        fmt::format("validation.size is {}, which leaves none of n = {} rows to train on; lower "
                    "it, or set validation.within_n = false",
                    recipe.validation_size, n));
  }
  if (scenario.is_regression() && settings.training.loss == RegressionLoss::quantile) {
    if (settings.estimator != Estimator::network) {
      throw InvalidInput(
          "nearest neighbours estimate the mean, not quantiles; set their training.loss to "
          "\"squared_error\"");
    }
    if (validation.targets == Targets::exact)
      throw InvalidInput("the quantile loss needs validation.targets = \"sampled\"");
    recipe.shape.loss = Loss::quantile;
    recipe.shape.quantiles.assign(settings.training.quantiles.begin(),
                                  settings.training.quantiles.end());
    recipe.shape.widths.back() = recipe.shape.levels();
  }
  if (scenario.is_regression() && settings.training.loss == RegressionLoss::huber) {
    recipe.shape.loss = Loss::huber;
    recipe.shape.huber_delta = static_cast<float>(
        value_at("training.huber_delta", settings.training.huber_delta, n, allowed::kDivisor));
  }
  check(recipe.shape);
  return recipe;
}

void check(const Design& design) {
  const std::int64_t cells =
      std::ssize(design.scenarios) * std::ssize(design.variants) * std::ssize(design.sizes);
  if (cells > kMaxCells || cells * design.replications > kMaxRuns) {
    throw InvalidInput(fmt::format(
        "the study has {} cells (scenarios x variants x sizes) and {} runs (cells x replications); "
        "the limits are {} and {}",
        cells, cells * design.replications, kMaxCells, kMaxRuns));
  }
  if (std::ssize(design.sizes) > kMaxSizes || std::ssize(design.scenarios) > kMaxScenarios ||
      std::ssize(design.variants) > kMaxVariants) {
    throw InvalidInput(fmt::format("a study has at most {} sizes, {} scenarios and {} variants",
                                   kMaxSizes, kMaxScenarios, kMaxVariants));
  }
  for (const ScenarioDescription& scenario : design.scenarios) {
    if (scenario.is_regression() ? !scenario.probabilities.empty() : scenario.outputs() < 2) {
      throw InvalidInput(
          fmt::format("scenario {} needs either `probabilities`, one for each of two or more "
                      "classes, or a regression's `function`",
                      toml_key(scenario.name)));
    }
    check_data_size("training", design.sizes.back(), scenario);
    check_data_size("test", design.evaluation.test_size, scenario);
  }
  const bool fits_quantiles = std::ranges::any_of(design.variants, [](const Variant& variant) {
    return variant.settings.training.loss == RegressionLoss::quantile;
  });
  for (const Variant& variant : design.variants) {
    try {
      if (!fits_quantiles && variant.settings.training.quantiles != std::vector{0.5})
        throw InvalidInput("training.quantiles needs training.loss = \"quantile\"");
      check_variant(variant.settings, design);
    } catch (const InvalidInput& error) {
      if (variant.name == kDefaultVariant) throw;
      throw InvalidInput(fmt::format("variant {}: {}", toml_key(variant.name), error.what()));
    }
  }
}

Design join(const Design& older, const Design& newer) {
  Design both = newer;
  std::string differences;
  list_differences("", older, newer, differences);
  for (const ScenarioDescription& old : older.scenarios) {
    if (const auto* same = find_named(newer.scenarios, old.name)) {
      list_differences("scenario." + toml_key(old.name) + ".", old, *same, differences);
    } else {
      both.scenarios.push_back(old);
    }
  }
  for (const Variant& old : older.variants) {
    if (const auto* same = find_named(newer.variants, old.name)) {
      const std::string where =
          old.name == kDefaultVariant ? "" : "variant." + toml_key(old.name) + ".";
      list_differences(where, old.settings, same->settings, differences);
    } else {
      both.variants.push_back(old);
    }
  }
  if (!differences.empty()) throw InvalidInput("these settings differ:" + differences);

  both.sizes.clear();
  std::set_union(older.sizes.begin(), older.sizes.end(), newer.sizes.begin(), newer.sizes.end(),
                 std::back_inserter(both.sizes));
  both.replications = std::max(older.replications, newer.replications);
  check(both);
  return both;
}

}  // namespace mlpfleet::sim

#include "sim/design/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "mlpfleet/error.hpp"
#include "sim/design/fields.hpp"
#include "sim/design/limits.hpp"
#include "sim/design/sweep.hpp"

namespace mlpfleet::sim {
namespace {

bool is_table(const Entry& entry) { return entry.value.as<Value::Subtable>() != nullptr; }

/// Reads the entry into the field that its path names from part `first` on. `others` are further
/// keys to suggest.
void assign(const Entry& entry, std::size_t first, const std::vector<Field>& known,
            std::vector<std::string> others = {}) {
  const std::string key = entry.key(first);
  for (const Field& field : known) {
    if (field.key == key) {
      try {
        return field.read(entry.value);
      } catch (const InvalidInput& error) {
        entry.refuse(fmt::format("{} {}", entry.key(), error.what()));
      }
    }
    if (field.key.starts_with(key + ".")) {
      if (is_table(entry)) return;
      entry.refuse(fmt::format("{} must be a table, with keys such as {}", key, field.key));
    }
    others.push_back(is_table(entry) && entry.path.size() == first + 1
                         ? field.key.substr(0, field.key.find('.'))
                         : field.key);
  }
  const std::string suggestion = nearest(key, others);
  if (suggestion.empty()) entry.refuse("unknown key " + entry.key());
  const bool misplaced = key.ends_with("." + suggestion);
  entry.refuse(fmt::format("unknown key {}; the nearest known key is {}{}", entry.key(), suggestion,
                           misplaced ? ", which goes above the first [table]" : ""));
}

/// Refuses all but [KIND], [KIND.NAME] and their keys. Returns whether the entry has a name.
bool check_named_table(const Entry& entry) {
  if (entry.path.size() <= 2 && !is_table(entry)) {
    entry.refuse(fmt::format("{0} must be a table, as in [{1}.NAME]; `{1}s` lists those to run",
                             entry.key(), entry.path[0]));
  }
  if (entry.path.size() == 1) return false;
  const std::string& name = entry.path[1];
  if (name.empty() || name.front() == ' ' || name.back() == ' ' ||
      std::any_of(name.begin(), name.end(), [](unsigned char c) { return std::iscntrl(c); })) {
    entry.refuse(fmt::format("the name {} is empty, has a space at an end or a control character",
                             toml_string(name)));
  }
  return true;
}

/// The item of this name. `place` is to blame if there is none.
template <class Named>
const Named& resolve(const char* kind, const std::string& name, const std::string& place,
                     const std::vector<Named>& items) {
  const auto found = std::ranges::find(items, name, &Named::name);
  if (found != items.end()) return *found;
  std::vector<std::string> known;
  for (const Named& item : items) known.push_back(item.name);
  const std::string suggestion = nearest(name, known);
  throw InvalidInput(fmt::format(
      "{}: unknown {} {}; {} {}", place, kind, toml_string(name.substr(0, kMaxNameBytes)),
      suggestion.empty() ? "choose among" : "the nearest is " + suggestion + ", among",
      fmt::join(known, ", ")));
}

/// The named items, swept and without repeats. A name that a sweep made selects that value alone.
/// It stops once past `most`, which `check` refuses.
template <class Named>
std::vector<Named> select(const char* kind, const std::vector<std::string>& names,
                          const std::string& place, const std::vector<Named>& known,
                          std::span<const Entry> sweeps, int most) {
  const auto has = [](const std::vector<Named>& items, const std::string& name) {
    return std::ranges::find(items, name, &Named::name) != items.end();
  };
  std::vector<Named> selected;
  for (const std::string& name : names) {
    const std::string source = has(known, name) ? name : unswept_name(name);
    std::vector<Named> copies =
        swept(sweeps, resolve(kind, has(known, source) ? source : name, place, known));
    if (source != name) copies = {resolve(kind, name, place, copies)};
    for (Named& copy : copies) {
      if (!has(selected, copy.name)) selected.push_back(std::move(copy));
    }
    if (std::ssize(selected) > most) break;
  }
  return selected;
}

}  // namespace

void Draft::apply_file(const std::vector<Entry>& entries) {
  Selection defined;
  bool lists_scenarios = false;
  for (const Entry& entry : entries) {
    if (entry.path.size() == 2 && entry.path[0] == "scenario") {
      known_scenarios_.erase(entry.path[1]);
      defined.names.push_back(entry.path[1]);
    }
  }
  for (const Entry& entry : entries) {
    lists_scenarios |= entry.key() == "scenarios";
    if (entry.key() != "extends") apply(entry);
  }
  if (!lists_scenarios && !defined.names.empty()) scenarios_ = std::move(defined);
}

void Draft::apply(const Entry& entry) {
  if (entry.path[0] == "scenario") return apply_to_scenario(entry);
  if (entry.path[0] == "variant") return apply_to_variant(entry);
  if (entry.path[0] == "sweep") {
    if (is_table(entry)) return;
    if (entry.path.size() == 1)
      entry.refuse("sweep must be a table, with a list of values for each key");
    std::erase_if(sweeps_,
                  [&](const Entry& earlier) { return swept_key(earlier) == swept_key(entry); });
    return sweeps_.push_back(entry);
  }
  if (entry.path[0] == "extends") entry.refuse("only a file can extend another study");

  std::vector<Field> known = fields(design_.settings);
  for (Field& field : fields(design_)) known.push_back(std::move(field));
  known.push_back(
      {"scenarios", [&](const Value& v) { scenarios_ = {read_names(v), entry.place}; }});
  known.push_back({"variants", [&](const Value& v) { variants_ = {read_names(v), entry.place}; }});
  if (entry.path.size() == 1 && is_table(entry) &&
      (entry.path[0] == "scenarios" || entry.path[0] == "variants")) {
    entry.refuse(fmt::format("{0}s must be a list of names; [{0}.NAME] defines one",
                             entry.path[0].substr(0, entry.path[0].size() - 1)));
  }
  assign(entry, 0, known, {"extends", "scenario", "sweep", "variant"});
}

void Draft::apply_to_scenario(const Entry& entry) {
  if (!check_named_table(entry)) return;
  ScenarioDescription& scenario = known_scenarios_[entry.path[1]];
  scenario.name = entry.path[1];
  if (std::ssize(known_scenarios_) > 2 * kMaxScenarios) {
    entry.refuse(fmt::format("a study has at most {} scenarios", kMaxScenarios));
  }
  if (entry.path.size() > 2) assign(entry, 2, fields(scenario));
}

void Draft::apply_to_variant(const Entry& entry) {
  if (!check_named_table(entry)) return;
  auto variant = std::find_if(known_variants_.begin(), known_variants_.end(),
                              [&](const PendingVariant& v) { return v.name == entry.path[1]; });
  if (variant == known_variants_.end()) {
    if (std::ssize(known_variants_) == kMaxVariants) {
      entry.refuse(fmt::format("a study has at most {} variants", kMaxVariants));
    }
    variant = known_variants_.insert(variant, {entry.path[1]});
  }
  if (entry.path.size() == 2) return;
  for (const Field& field : fields(design_)) {
    if (field.key == entry.key(2) || field.key.starts_with(entry.key(2) + ".")) {
      entry.refuse(
          fmt::format("a variant cannot change {}, which holds for the whole study", entry.key(2)));
    }
  }
  variant->entries.push_back(entry);
}

std::vector<std::string> Draft::variant_names() const {
  std::vector<std::string> names;
  for (const PendingVariant& variant : known_variants_) names.push_back(variant.name);
  return names;
}

std::vector<Variant> Draft::finish_variants() const {
  std::vector<Variant> known;
  for (const PendingVariant& variant : known_variants_) {
    known.push_back({variant.name, design_.settings});
    const std::vector<Field> keys = fields(known.back().settings);
    for (const Entry& entry : variant.entries) assign(entry, 2, keys);
  }
  std::vector<std::string> all = variant_names();
  if (all.empty()) known.push_back({all.emplace_back(kDefaultVariant), design_.settings});
  return select("variant", variants_.names.empty() ? all : variants_.names, variants_.place, known,
                sweeps_, kMaxVariants);
}

Design Draft::finish() const {
  Design design = design_;
  std::vector<ScenarioDescription> known;
  for (const auto& [name, scenario] : known_scenarios_) known.push_back(scenario);
  design.scenarios =
      select("scenario", scenarios_.names, scenarios_.place, known, sweeps_, kMaxScenarios);
  design.variants = finish_variants();
  return design;
}

}  // namespace mlpfleet::sim

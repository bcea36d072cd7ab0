#include "sim/design/study_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mlpfleet/error.hpp"
#include "sim/design/draft.hpp"
#include "sim/formula/formula.hpp"

namespace mlpfleet::sim {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxExtendsDepth = 16;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr EmbeddedFile kPresets[] = {
#include "presets.inc"
};
constexpr EmbeddedFile kScenarioFiles[] = {
#include "scenarios.inc"
};

const EmbeddedFile* find_preset(std::string_view name) {
  for (const EmbeddedFile& preset : kPresets) {
    if (preset.name == name) return &preset;
  }
  return nullptr;
}

/// Under every study lie the built-in scenarios and the `thesis` preset.
const Draft& defaults() {
  static const Draft draft = [] {
    Draft fresh;
    for (const EmbeddedFile& file : kScenarioFiles) {
      fresh.apply_file(parse_document(file.text, std::string(file.name)));
    }
    fresh.apply_file(parse_document(find_preset("thesis")->text, "thesis"));
    return fresh;
  }();
  return draft;
}

struct Source {
  std::string text;
  std::string origin;
  std::optional<fs::path> folder;  ///< Where the files that it extends are. Without one, none is.
  FileReader read;
};

Source find_source(const std::string& name, const std::optional<fs::path>& folder,
                   const FileReader& read) {
  if (const EmbeddedFile* preset = find_preset(name)) return {std::string(preset->text), name};
  const fs::path path = folder.value_or("") / name;
  const auto text = folder && read ? read(path, kMaxStudyFileBytes) : std::nullopt;
  if (!text) {
    throw InvalidInput(fmt::format("{} is neither a file nor a preset; the presets are {}",
                                   toml_string(name), fmt::join(preset_names(), ", ")));
  }
  return {*text, path.string(), path.parent_path(), read};
}

void check_new_formulas(const Entry& entry, const Value& value) {
  if (entry.path.size() < 2) return;  // Only tables hold formulas.
  if (const auto* list = value.as<std::vector<Value>>()) {
    for (const Value& item : *list) check_new_formulas(entry, item);
  } else if (const auto* text = value.as<std::string>()) {
    try {
      refuse_chained_comparisons(*text);
    } catch (const InvalidInput& error) {
      entry.refuse(error.what());
    }
  }
}

void apply_source(Draft& draft, const Source& source, int depth) {
  const std::vector<Entry> entries = parse_document(source.text, source.origin);
  const bool extends =
      std::ranges::any_of(entries, [](const Entry& entry) { return entry.key() == "extends"; });
  if (source.folder && !extends) apply_source(draft, find_source("default", {}, {}), depth + 1);
  for (const Entry& entry : entries) {
    if (source.folder) check_new_formulas(entry, entry.value);
    if (entry.key() != "extends") continue;
    const auto* name = entry.value.as<std::string>();
    if (name == nullptr) entry.refuse("extends must name a preset or a file, in quotes");
    if (source.folder && depth == kMaxExtendsDepth) {
      entry.refuse(fmt::format("files extend each other in a circle, or over {} deep", depth));
    }
    Source parent;
    try {
      parent = find_source(*name, source.folder, source.read);
    } catch (const InvalidInput& error) {
      entry.refuse(error.what());
    }
    apply_source(draft, parent, depth + 1);
  }
  draft.apply_file(entries);
  if (depth == 0 && std::ranges::all_of(entries, [](const Entry& entry) {
        return entry.path.size() == 1 && entry.value.as<Value::Subtable>() != nullptr;
      })) {
    throw InvalidInput(source.origin +
                       " sets nothing; for the defaults, write extends = \"default\" in it");
  }
}

void apply_options(Draft& draft, const Overrides& overrides) {
  const auto set = [&](const std::string& key, Value value) {
    draft.apply({{key}, std::move(value), "--" + key});
  };
  const auto set_list = [&](const std::string& key, const auto& items) {
    std::vector<Value> list;
    for (const auto& item : items) list.push_back({item});
    if (!list.empty()) set(key, {std::move(list)});
  };
  set_list("scenarios", overrides.scenarios);
  set_list("variants", overrides.variants);
  set_list("sizes", overrides.sizes);
  if (overrides.replications) set("replications", {std::int64_t{*overrides.replications}});
  if (overrides.seed) set("seed", {std::int64_t{*overrides.seed}});
}

Design build_design(const Source& source, const Overrides& overrides) {
  Draft draft = defaults();
  apply_source(draft, source, 0);
  std::vector<Entry> assigned;
  const std::vector<std::string> variants = draft.variant_names();
  for (const std::string& assignment : overrides.assignments) {
    for (const Entry& entry : parse_assignment(assignment)) {
      check_new_formulas(entry, entry.value);
      draft.apply(assigned.emplace_back(entry));
    }
  }
  apply_options(draft, overrides);
  Design design = draft.finish();
  // A misspelt name would define a new scenario or variant, and leave the intended one as it was.
  for (const Entry& entry : assigned) {
    if (entry.path.size() == 2 && entry.path[0] == "scenario" &&
        std::none_of(design.scenarios.begin(), design.scenarios.end(),
                     [&](const ScenarioDescription& s) { return s.name == entry.path[1]; })) {
      entry.refuse(toml_key(entry.path[1]) + " is not among the scenarios that run");
    }
    if (entry.path.size() == 2 && entry.path[0] == "variant" && !variants.empty() &&
        std::ranges::count(variants, entry.path[1]) == 0 &&
        std::ranges::count(overrides.variants, entry.path[1]) == 0) {
      entry.refuse(fmt::format(
          "{} is not among the variants, which are {}; to add it, list it in --variants",
          toml_key(entry.path[1]), fmt::join(variants, ", ")));
    }
  }
  check(design);
  return design;
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

Design load_design(const std::string& preset_or_path, const Overrides& overrides,
                   const FileReader& read) {
  return build_design(find_source(preset_or_path, fs::path(), read), overrides);
}

Design parse_design(std::string_view text, const std::string& origin, const Overrides& overrides) {
  return build_design({std::string(text), origin}, overrides);
}

bool is_built_in(const ScenarioDescription& scenario) {
  const auto& built_in = defaults().known_scenarios();
  const auto found = built_in.find(scenario.name);
  return found != built_in.end() && found->second == scenario;
}

}  // namespace mlpfleet::sim

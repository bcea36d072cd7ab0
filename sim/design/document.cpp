#include "sim/design/document.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <utility>

#include "mlpfleet/error.hpp"

namespace mlpfleet::sim {
namespace {

constexpr std::size_t kMaxKeyParts = 4;  // variant.NAME.training.l1
// toml++ recurses once for each part of a dotted key, without a limit of its own.
constexpr std::ptrdiff_t kMaxDots = 20'000;

Value plain_value(const toml::node& node, const Entry& entry) {
  if (const auto* flag = node.as_boolean()) return {flag->get()};
  if (const auto* whole = node.as_integer()) return {whole->get()};
  if (const auto* real = node.as_floating_point()) return {real->get()};
  if (const auto* text = node.as_string()) return {text->get()};
  if (node.is_table()) return {};
  if (!node.is_array()) entry.refuse("a study has no dates or times; a formula needs quotes");
  std::vector<Value> items;
  for (const toml::node& item : *node.as_array()) items.push_back(plain_value(item, entry));
  return {std::move(items)};
}

struct Flattener {
  const std::string& origin;
  bool has_lines;
  std::vector<std::pair<toml::source_position, Entry>> found;

  void add(const toml::table& table, const std::vector<std::string>& above) {
    for (const auto& [name, node] : table) {
      const toml::source_position position = name.source().begin;
      Entry entry{.path = above,
                  .place = has_lines ? fmt::format("{}, line {}", origin, position.line) : origin};
      if (name.length() > kMaxNameBytes) {
        entry.refuse(fmt::format("a name is over the limit of {} bytes", kMaxNameBytes));
      }
      entry.path.emplace_back(name.str());
      if (entry.path.size() > kMaxKeyParts) entry.refuse("unknown key " + entry.key());
      entry.value = plain_value(node, entry);
      found.emplace_back(position, entry);
      if (node.is_table()) add(*node.as_table(), entry.path);
    }
  }
};

/// Throws `toml::parse_error` for what is not TOML.
std::vector<Entry> flatten(std::string_view text, const std::string& origin, bool has_lines) {
  if (std::count(text.begin(), text.end(), '.') > kMaxDots) {
    throw InvalidInput(fmt::format("{} is over the limit of {} dots", origin, kMaxDots));
  }
  Flattener flattener{origin, has_lines};
  flattener.add(toml::parse(text), {});
  std::multimap<toml::source_position, Entry*> ordered;
  for (auto& [position, entry] : flattener.found) ordered.emplace(position, &entry);
  std::vector<Entry> entries;
  for (const auto& [position, entry] : ordered) entries.push_back(std::move(*entry));
  return entries;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::size_t diagonal = std::exchange(row[0], i + 1);
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(a[i]) == lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Entry::key(std::size_t first) const {
  std::string dotted;
  for (std::size_t part = first; part < path.size(); ++part) {
    dotted += (part == first ? "" : ".") + toml_key(path[part]);
  }
  return dotted;
}

void Entry::refuse(std::string_view reason) const {
  throw InvalidInput(fmt::format("{}: {}", place, reason));
}

std::vector<Entry> parse_document(std::string_view text, const std::string& origin) {
  try {
    return flatten(text, origin, true);
  } catch (const toml::parse_error& error) {
    throw InvalidInput(
        fmt::format("{}, line {}: this is not TOML (text and formulas need quotes): {}", origin,
                    error.source().begin.line, error.description()));
  }
}

std::vector<Entry> parse_assignment(const std::string& assignment) {
  const std::string origin = "--set " + assignment.substr(0, kMaxNameBytes);
  const std::size_t equals = assignment.find('=');
  if (equals != std::string::npos) {
    const std::string as_text =
        assignment.substr(0, equals + 1) + toml_string(assignment.substr(equals + 1));
    for (const std::string& text : {assignment, as_text}) {
      try {
        return flatten(text, origin, false);
      } catch (const toml::parse_error&) {
        continue;
      }
    }
  }
  throw InvalidInput(origin + ": write KEY=VALUE, as in training.l1=0");
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      quoted += fmt::format("\\u{:04X}", static_cast<int>(letter));
      continue;
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string toml_key(std::string_view name) {
  const bool bare = !name.empty() && std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
  return bare ? std::string(name) : toml_string(name);
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  word = word.substr(0, kMaxNameBytes);
  const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  // Beyond one slip in three letters, a suggestion would only mislead.
  std::pair<std::size_t, std::string> best = {SIZE_MAX, ""};
  for (const std::string& candidate : candidates) {
    const std::size_t whole = edit_distance(word, candidate);
    const std::size_t last = edit_distance(last_part(word), last_part(candidate));
    const std::size_t edits = std::min(whole, 1 + 2 * last);
    const bool is_close = std::min(whole, last) <= (last_part(word).size() + 1) / 3 ||
                          (last_part(word).size() > 3 &&
                           last_part(candidate).find(last_part(word)) != std::string_view::npos);
    if (is_close && edits < best.first) best = {edits, candidate};
  }
  return best.second;
}

}  // namespace mlpfleet::sim

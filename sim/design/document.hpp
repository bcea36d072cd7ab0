#pragma once

// TOML text as a flat list of keys, so that the rest of sim/design needs no TOML library.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mlpfleet::sim {

/// Of a key, a scenario or a variant.
inline constexpr std::size_t kMaxNameBytes = 200;

struct Value {
  struct Subtable {};  ///< Its keys are entries of their own.
  std::variant<Subtable, bool, std::int64_t, double, std::string, std::vector<Value>> held;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&held);
  }
};

struct Entry {
  std::vector<std::string> path;  ///< {"training", "l1"}
  Value value;
  std::string place;  ///< "study.toml, line 7"

  /// The path from part `first` on, as it is written in a file.
  [[nodiscard]] std::string key(std::size_t first = 0) const;
  /// Throws `InvalidInput`.
  [[noreturn]] void refuse(std::string_view reason) const;
};

/// In the order of the text, each table before its keys. Throws `InvalidInput`.
std::vector<Entry> parse_document(std::string_view text, const std::string& origin);

/// "training.schedule=cosine". A value that is not TOML is taken as text.
std::vector<Entry> parse_assignment(const std::string& assignment);

std::string toml_string(std::string_view text);
/// Quoted only where TOML demands it.
std::string toml_key(std::string_view name);

/// The candidate with the fewest edits from `word`, whatever the letter case. A dotted candidate
/// also matches by its last part, which finds a key in the wrong table. Empty if none is close.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace mlpfleet::sim

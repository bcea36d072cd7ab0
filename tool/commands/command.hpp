#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace mlpfleet::tool {

/// A list that users write with commas: `--sizes 4096,8192`.
template <class T>
struct CommaList {
  std::vector<T>* values;
};

/// One of several names, as its place among them.
struct NamedChoice {
  std::uint8_t* index;
  std::span<const char* const> names;
};

/// An enumeration of one byte, whose values have these names.
template <class Enum>
NamedChoice named_choice(Enum& value, std::span<const char* const> names) {
  static_assert(sizeof value == 1);
  return {reinterpret_cast<std::uint8_t*>(&value), names};
}

/// A flag that turns something off.
struct Negated {
  bool* value;
};

/// A flag that changes the defaults of the options listed after it.
struct Preset {
  std::function<void()> apply;
};

/// One argument of a command, and the variable that receives it. What the variable holds beforehand
/// is the default, and shows in the help.
struct Option {
  std::string name;  ///< "--out", or "FILE" for a positional argument.
  /// A `bool` is a flag. A plain vector takes a repeated option, or all remaining positionals.
  std::variant<bool*, int*, long*, std::uint64_t*, float*, double*, std::string*,
               std::optional<long>*, std::optional<float>*, std::vector<std::string>*,
               CommaList<int>, CommaList<float>, CommaList<std::string>, NamedChoice, Negated,
               Preset>
      target;
  std::string help;
  bool required = false;
};

inline constexpr bool kRequired = true;

/// To add a command, implement this in a file of its own, and list it in commands.hpp.
class Command {
 public:
  virtual ~Command() = default;
  /// Points into this object, whose members are set before `run`.
  virtual std::vector<Option> options() = 0;
  /// Fails by throwing: `InvalidInput` gives exit status 2, anything else 1. Ctrl-C requests
  /// `stop`; the command then returns, or is ended two seconds later, and the status is 130.
  virtual void run(std::stop_token stop) = 0;
};

}  // namespace mlpfleet::tool

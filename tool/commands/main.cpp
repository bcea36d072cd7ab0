// The one unit that sees CLI11: it parses the arguments, runs a command and sets the exit status.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <new>
#include <system_error>

#include "mlpfleet/error.hpp"
#include "support/interruption.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/read_number.hpp"

namespace mlpfleet::tool {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

template <class Number>
std::vector<Number> read_numbers(const std::string& option, const std::vector<std::string>& items) {
  std::vector<Number> values;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (std::is_integral_v<Number> && i > 0 && items[i].size() == 3 && items[i].starts_with('0') &&
        !items[i - 1].starts_with('0')) {
      throw InvalidInput(fmt::format("in {0} a comma separates numbers; for {1},{2} write {1}{2}",
                                     option, items[i - 1], items[i]));
    }
    values.push_back(read_number<Number>(option, items[i]));
  }
  return values;
}

struct AddOption {
  CLI::App& app;
  const Option& option;

  template <class Number>
  CLI::Option* add_number(auto* target) const {
    const auto read = [target, name = option.name.substr(0, option.name.find(','))](
                          const std::string& text) { *target = read_number<Number>(name, text); };
    return app.add_option_function<std::string>(option.name, read, option.help)
        ->type_name(std::is_integral_v<Number> ? "INT" : "FLOAT");
  }

  CLI::Option* operator()(bool* flag) const {
    return app.add_flag(option.name, *flag, option.help);
  }
  CLI::Option* operator()(Negated flag) const {
    return app.add_flag_callback(option.name, [flag] { *flag.value = false; }, option.help);
  }
  CLI::Option* operator()(const Preset& flag) const {
    return app.add_flag_callback(option.name, flag.apply, option.help);
  }
  CLI::Option* operator()(NamedChoice choice) const {
    const std::vector<std::string> names(choice.names.begin(), choice.names.end());
    const auto read = [=](const std::string& text) {
      *choice.index = static_cast<std::uint8_t>(std::ranges::find(names, text) - names.begin());
    };
    return app.add_option_function<std::string>(option.name, read, option.help)
        ->check(CLI::IsMember(names))
        ->default_str(names[*choice.index]);
  }
  template <class Number>
  CLI::Option* operator()(Number* value) const {
    return add_number<Number>(value)->default_str(*value == 0 ? "" : fmt::to_string(*value));
  }
  template <class Number>
  CLI::Option* operator()(std::optional<Number>* value) const {
    return add_number<Number>(value);
  }
  CLI::Option* operator()(std::string* text) const {
    // An unset shell variable must not pass for the option's absence.
    const auto refuse_empty = [](const std::string& given) {
      return given.empty() ? "it is empty" : "";
    };
    return app.add_option(option.name, *text, option.help)->default_str(*text)->check(refuse_empty);
  }
  CLI::Option* operator()(std::vector<std::string>* values) const {
    const bool positional = !option.name.starts_with('-');
    return app.add_option(option.name, *values, option.help)->allow_extra_args(positional);
  }
  CLI::Option* operator()(CommaList<std::string> list) const {
    return (*this)(list.values)->delimiter(',');
  }
  template <class Number>
  CLI::Option* operator()(CommaList<Number> list) const {
    const auto read = [list, name = option.name](const std::vector<std::string>& items) {
      *list.values = read_numbers<Number>(name, items);
    };
    return app.add_option_function<std::vector<std::string>>(option.name, read, option.help)
        ->type_name(std::is_integral_v<Number> ? "INT" : "FLOAT")
        ->delimiter(',')
        ->allow_extra_args(false);
  }
};

int fail(int status, const char* message) {
  std::fprintf(stderr, "mlpfleet: %s\n", message);
  return status;
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Trains fleets of small ReLU networks, and runs simulation studies on them.",
               "mlpfleet");
  app.set_version_flag("--version", "mlpfleet " MLPFLEET_VERSION);
  app.require_subcommand(0, 1);
  std::vector<std::unique_ptr<Command>> commands;
  Command* chosen = nullptr;
  for (const CommandEntry& entry : kCommands) {
    Command* command = commands.emplace_back(entry.make()).get();
    CLI::App* parser = app.add_subcommand(entry.name, entry.summary);
    parser->callback([&chosen, command] { chosen = command; });
    for (const Option& option : command->options()) {
      std::visit(AddOption{*parser, option}, option.target)->required(option.required);
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(std::string(error.what()) + " (see --help)");
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return kBadInput;
  }

  const support::Interruption interruption;
  chosen->run(interruption.token());
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  return support::Interruption::exit_status();
}

}  // namespace
}  // namespace mlpfleet::tool

int main(int argc, char** argv) {
  using namespace mlpfleet::tool;
  try {
    return parse_and_run(argc, argv);
  } catch (const mlpfleet::InvalidInput& error) {
    return fail(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailure, "out of memory");
  } catch (const std::exception& error) {
    return fail(kFailure, error.what());
  }
}

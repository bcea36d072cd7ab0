#include "tool/commands/training_options.hpp"

#include <algorithm>
#include <string>
#include <type_traits>

namespace mlpfleet::tool {
namespace {

template <class Member>
Option option_for(Member& member, const SettingInfo& setting) {
  std::string name = setting.name;
  std::ranges::replace(name, '_', '-');
  if constexpr (std::is_enum_v<Member>) {
    return {"--" + name, named_choice(member, setting.range.choices), setting.help};
  } else {
    if constexpr (std::is_same_v<Member, bool>) {
      if (member)
        return {"--no-" + name, Negated{&member}, std::string(setting.help) + ": turns that off"};
    }
    return {"--" + name, &member, setting.help};
  }
}

}  // namespace

std::vector<Option> with_training_options(std::vector<Option> own, TrainingSettings& settings) {
  for_each_setting(settings, [&](auto& member, const SettingInfo& setting) {
    Option& option = own.emplace_back(option_for(member, setting));
    if (option.name == "--l1")
      option.help +=
          "; -1 takes 1 over the number of rows, and at most 0.01, or 0.001 for a classifier";
    if (option.name == "--max-epochs") option.name = "--epochs,--max-epochs";
    if (option.name == "--batch-size") {
      option.name = "--batch,--batch-size";
      option.help += " (default: by the number of rows)";
    }
  });
  return own;
}

}  // namespace mlpfleet::tool

// Enumerations by name, for model files and the command line. An enumeration takes part by declaring
// `constexpr auto names_of(Enum)`, which returns its names in the order of its values.
#pragma once

#include <cstddef>
#include <string_view>

#include "oplearn/core/error.hpp"

namespace oplearn {

template <class Enum>
concept Named = requires(Enum value) {
  names_of(value);
};

template <Named Enum>
std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// `setting` names the place in the error.
template <Named Enum>
Enum from_name(std::string_view name, std::string_view setting) {
  const auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  fail(setting, " is '", name, "' but must be one of ", join(names));
}

}  // namespace oplearn

#pragma once

#include <memory>
#include <utility>

namespace oplearn {

/// As std::make_unique<Derived>, without compiling a smart pointer for each derived class.
template <class Base, class Derived, class... Arguments>
std::unique_ptr<Base> make_as(Arguments&&... arguments) {
  return std::unique_ptr<Base>(new Derived(std::forward<Arguments>(arguments)...));
}

}  // namespace oplearn

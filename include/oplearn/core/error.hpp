#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace oplearn {

/// The one exception for bad input. Its message is one line that names the cause, the place and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The parts, streamed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    joined += text(before, item);
    before = separator;
  }
  return joined;
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

/// Refuses a setting outside [lowest, highest], and NaN.
template <class Number>
void require_range(std::string_view name, Number value, std::type_identity_t<Number> lowest,
                   std::type_identity_t<Number> highest) {
  require(value >= lowest && value <= highest, name, " is ", value, " but must be from ", lowest, " to ", highest);
}

}  // namespace oplearn

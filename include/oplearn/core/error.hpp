#pragma once

#include <initializer_list>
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

namespace detail {

/// Refers to anything that can be streamed, so that one function serves every message. That saves compile time.
struct TextPart {
  using Manipulator = std::ios_base&(std::ios_base&);

  const void* part;
  void (*write)(std::ostream&, const void*);

  TextPart(const char* words)
      : part(words), write([](std::ostream& stream, const void* p) { stream << static_cast<const char*>(p); }) {}
  TextPart(Manipulator& manipulator)
      : part(reinterpret_cast<const void*>(&manipulator)), write([](std::ostream& stream, const void* p) {
          stream << reinterpret_cast<Manipulator*>(const_cast<void*>(p));
        }) {}
  template <class Part>
  TextPart(const Part& value)
      : part(&value), write([](std::ostream& stream, const void* p) { stream << *static_cast<const Part*>(p); }) {}
};

[[gnu::noinline]] inline std::string text_of(std::initializer_list<TextPart> parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  for (const TextPart& part : parts) part.write(stream, part.part);
  return stream.str();
}

[[noreturn, gnu::noinline]] inline void fail_with(std::initializer_list<TextPart> parts) {
  throw Error(text_of(parts));
}

}  // namespace detail

/// The parts, streamed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  return detail::text_of({detail::TextPart(parts)...});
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
  detail::fail_with({detail::TextPart(parts)...});
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) detail::fail_with({detail::TextPart(parts)...});
}

/// Refuses a setting outside [lowest, highest], and NaN.
template <class Number>
void require_range(std::string_view name, Number value, std::type_identity_t<Number> lowest,
                   std::type_identity_t<Number> highest) {
  require(value >= lowest && value <= highest, name, " is ", value, " but must be from ", lowest, " to ", highest);
}

}  // namespace oplearn

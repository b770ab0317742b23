// What real-time calls take and return in place of matrices and exceptions.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "oplearn/core/types.hpp"

namespace oplearn {

enum class Status {
  ok,
  wrong_size,       ///< a buffer is missing or has another size; nothing was written
  bad_input,        ///< a value is NaN, infinite or out of range
  overflow,         ///< the result is not finite, because the input is far outside the model's range
  unsupported,      ///< this kind of model does not offer the call
  iteration_limit,  ///< the controller stopped early; its input is feasible, but may not be the best
};

constexpr const char* message(Status status) {
  constexpr const char* messages[] = {"ok",
                                      "a buffer is missing or has the wrong size",
                                      "an input is NaN, infinite or out of range",
                                      "the result is not finite",
                                      "this kind of model does not offer that",
                                      "the iteration limit was reached"};
  return messages[static_cast<int>(status)];
}

/// Contiguous values that the caller owns: a pointer and a count, a standard container, or an Eigen vector or
/// row-major matrix. `T` may be const.
template <class T>
struct Buffer {
  T* data = nullptr;
  Index size = 0;

  Buffer() = default;
  Buffer(T* first, Index count) : data(first), size(count) {}

  template <class Values, class Plain = std::remove_cvref_t<Values>,
            class = std::enable_if_t<std::is_convertible_v<decltype(std::data(std::declval<Values&>())), T*> &&
                                     !std::is_same_v<Plain, Buffer>>>
  Buffer(Values&& values) : data(std::data(values)), size(static_cast<Index>(std::size(values))) {
    if constexpr (requires { Plain::IsRowMajor; }) {
      static_assert(Plain::IsRowMajor || Plain::IsVectorAtCompileTime, "use a row-major matrix: oplearn::Matrix");
      // A block with gaps then fails the check of its size.
      if (values.innerStride() != 1 || (values.outerSize() > 1 && values.outerStride() != values.innerSize()))
        size = -1;
    }
  }

  bool holds(Index count) const { return size == count && (data != nullptr || count == 0); }
  auto array() const {
    using Plain = Eigen::Array<std::remove_const_t<T>, 1, Eigen::Dynamic>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data, size);
  }
};

/// It reads the exponent, so it also works under -ffast-math.
inline bool is_finite(double value) { return (std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) != 0x7ff; }

/// Values so large that their sum overflows count as infinite.
template <class T>
bool all_finite(Buffer<T> values) {
  return is_finite(values.array().sum());
}

template <class T>
Status input_status(Buffer<T> values, Index count) {
  return !values.holds(count) ? Status::wrong_size : all_finite(values) ? Status::ok : Status::bad_input;
}
template <class T>
Status result_status(Buffer<T> values) {
  return all_finite(values) ? Status::ok : Status::overflow;
}

}  // namespace oplearn

#pragma once

#include <algorithm>
#include <array>

#include "oplearn/core/types.hpp"
#include "oplearn/math/lanes.hpp"

namespace oplearn {

enum class Activation { tanh, relu, sigmoid, silu, gelu, sine };
constexpr auto names_of(Activation) { return std::array{"tanh", "relu", "sigmoid", "silu", "gelu", "sine"}; }

/// Whether the slope needs the activation's input. The others have it from their output, so they work in place.
constexpr bool needs_input(Activation activation) { return activation >= Activation::silu; }

namespace detail {

using simd::Lanes;

/// out = f(a, b, out), a register at a time. The tail takes the same path, so a value's place never changes its bits.
template <class Scalar, class Function>
EIGEN_ALWAYS_INLINE void map_lanes(const Scalar* a, const Scalar* b, Scalar* out, Index count, const Function& f) {
  using L = Lanes<Scalar>;
  Index i = 0;
  for (; i + L::size <= count; i += L::size) f(L::load(a + i), L::load(b + i), L::load(out + i)).store(out + i);
  if (i == count) return;
  std::array<Scalar, L::size> padded{};
  const auto tail = [&](const Scalar* values) {
    std::copy(values + i, values + count, padded.data());
    return L::load(padded.data());
  };
  f(tail(a), tail(b), tail(out)).store(padded.data());
  std::copy_n(padded.data(), count - i, out + i);
}

template <class Scalar>
EIGEN_ALWAYS_INLINE Lanes<Scalar> logistic(const Lanes<Scalar>& z) {
  if constexpr (std::is_same_v<Scalar, float>) {
    return 0.5 + 0.5 * (0.5 * z).tanh();  // shorter; in double it would lose a digit on the far left
  } else {
    return 1 / (1 + (-z).min(80).exp());
  }
}

// GELU in its tanh form, which is z * logistic(z * (linear + cubic z^2)).
inline constexpr double gelu_linear = 1.5957691216057308;
inline constexpr double gelu_cubic = 0.044715 * gelu_linear;

}  // namespace detail

/// a = activation(z) for `count` values. The two may be the same buffer.
template <class Scalar>
[[gnu::flatten]] void activate(Activation activation, const Scalar* z, Scalar* a, Index count) {
  using L = detail::Lanes<Scalar>;
  using detail::logistic;
  const auto apply = [&](const auto& f) {
    detail::map_lanes(z, z, a, count, [&](const L& x, const L&, const L&) -> L { return f(x); });
  };
  switch (activation) {
    case Activation::tanh:
      return apply([](const L& x) -> L { return x.tanh(); });
    case Activation::relu:
      return apply([](const L& x) -> L { return x.max(0); });
    case Activation::sigmoid:
      return apply([](const L& x) -> L { return logistic<Scalar>(x); });
    case Activation::silu:
      return apply([](const L& x) -> L { return x * logistic<Scalar>(x); });
    case Activation::gelu:
      return apply(
          [](const L& x) -> L { return x * logistic<Scalar>(x * (detail::gelu_linear + detail::gelu_cubic * x * x)); });
    case Activation::sine:
      return apply([](const L& x) -> L { return x.sin(); });
  }
}

/// delta *= the slope at z, where a = activation(z). z is used only if needs_input(activation).
template <class Scalar>
[[gnu::flatten]] void scale_by_slope(Activation activation, const Scalar* z, const Scalar* a, Scalar* delta,
                                     Index count) {
  using L = detail::Lanes<Scalar>;
  using detail::logistic;
  const auto apply = [&](const auto& slope) {
    detail::map_lanes(z, a, delta, count, [&](const L& x, const L& y, const L& d) -> L { return d * slope(x, y); });
  };
  switch (activation) {
    case Activation::tanh:
      return apply([](const L&, const L& y) -> L { return 1 - y * y; });
    case Activation::relu:
      // A comparison would not be vectorised; this is 1 for every positive normal number.
      return apply([](const L&, const L& y) -> L { return (y * std::numeric_limits<Scalar>::max()).min(1); });
    case Activation::sigmoid:
      return apply([](const L&, const L& y) -> L { return y * (1 - y); });
    case Activation::silu:
      return apply([](const L& x, const L& y) -> L { return y + logistic<Scalar>(x) * (1 - y); });
    case Activation::gelu:
      return apply([](const L& x, const L& y) -> L {
        const L cubic = detail::gelu_cubic * x * x;
        const L gate = logistic<Scalar>(x * (detail::gelu_linear + cubic));
        return gate + y * (1 - gate) * (detail::gelu_linear + 3 * cubic);
      });
    case Activation::sine:
      return apply([](const L& x, const L&) -> L { return x.cos(); });
  }
}

/// delta *= the second derivative at z, where a = activation(z).
template <class Scalar>
[[gnu::flatten]] void scale_by_curvature(Activation activation, const Scalar* z, const Scalar* a, Scalar* delta,
                                         Index count) {
  using L = detail::Lanes<Scalar>;
  const auto apply = [&](const auto& curvature) {
    detail::map_lanes(z, a, delta, count, [&](const L& x, const L& y, const L& d) -> L { return d * curvature(x, y); });
  };
  // Of x logistic(x (linear + cubic x^2)).
  const auto apply_gated = [&](double linear, double cubic) {
    apply([&](const L& x, const L&) -> L {
      const L bend = cubic * x * x;
      const L gate = detail::logistic<Scalar>(x * (linear + bend));
      const L rise = linear + 3 * bend;
      return gate * (1 - gate) * (2 * rise + 6 * bend + x * (1 - 2 * gate) * rise * rise);
    });
  };
  switch (activation) {
    case Activation::tanh:
      return apply([](const L&, const L& y) -> L { return 2 * y * (y * y - 1); });
    case Activation::relu:
      return std::fill(delta, delta + count, Scalar{0});
    case Activation::sigmoid:
      return apply([](const L&, const L& y) -> L { return y * (1 - y) * (1 - 2 * y); });
    case Activation::silu:
      return apply_gated(1, 0);
    case Activation::gelu:
      return apply_gated(detail::gelu_linear, detail::gelu_cubic);
    case Activation::sine:
      return apply([](const L&, const L& y) -> L { return -y; });
  }
}

}  // namespace oplearn

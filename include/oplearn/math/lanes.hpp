// A register with arithmetic operators. Eigen's fixed-size arrays give the same code, but each expression on them
// adds to the compile time of every program.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "oplearn/math/packet.hpp"

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace oplearn::simd {

template <class Scalar>
struct Lanes {
  static constexpr int size = widest<Scalar>;
  using Register = typename Eigen::internal::packet_traits<Scalar>::type;
  Register values;

  /// The same value in every lane.
  Lanes(double value) : values(pset1<Register>(static_cast<Scalar>(value))) {}
  static Lanes load(const Scalar* from) { return of(ploadu<Register>(from)); }
  void store(Scalar* to) const { pstoreu(to, values); }

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return of(padd(a.values, b.values)); }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return of(Eigen::internal::psub(a.values, b.values)); }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return of(pmul(a.values, b.values)); }
  friend Lanes operator/(const Lanes& a, const Lanes& b) { return of(Eigen::internal::pdiv(a.values, b.values)); }
  Lanes operator-() const { return of(Eigen::internal::pnegate(values)); }
  /// NaN stays NaN.
  Lanes min(const Lanes& limit) const { return of(Eigen::internal::pmin(values, limit.values)); }
  Lanes max(const Lanes& limit) const { return of(Eigen::internal::pmax(values, limit.values)); }

  Lanes exp() const {
    return each<Traits::HasExp>([](auto x) { return Eigen::internal::pexp(x); });
  }
  Lanes sin() const {
    return wave(0, [](auto x) { return Eigen::internal::psin(x); });
  }
  Lanes cos() const {
    return wave(0.5, [](auto x) { return Eigen::internal::pcos(x); });
  }

  /// Each takes one division. For float, it is a minimax rational function that is good to 4e-7, and shorter than
  /// Eigen's. Eigen 3.4 has none for double. That one is Lambert's continued fraction at an eighth of the angle, then
  /// three doublings, which shrink its error where it is large. It is good to 1e-15.
  EIGEN_ALWAYS_INLINE Lanes tanh() const {
    if constexpr (std::is_same_v<Scalar, float>) {
      const Lanes x = min(10).max(-10);
      const Lanes s = x * x;
      const Lanes above = (((1.49031667e-8 * s + 2.16831668e-5) * s + 3.55952652e-3) * s + 0.134345368) * s + 1;
      const Lanes below = (((8.39639881e-7 * s + 3.3910459e-4) * s + 2.61191707e-2) * s + 0.467678666) * s + 1;
      return (x * above / below).min(1).max(-1);
    } else {
      const Lanes x = min(20).max(-20) * 0.125;
      const Lanes square = x * x;
      Lanes above = x * (((square + 378) * square + 17325) * square + 135135);
      Lanes below = ((28 * square + 3150) * square + 62370) * square + 135135;
#pragma GCC unroll 3
      for (int doubling = 0; doubling < 3; ++doubling) {
        const Lanes product = above * below;
        below = above * above + below * below;
        above = product + product;
      }
      return above / below;
    }
  }

 private:
  using Traits = Eigen::internal::packet_traits<Scalar>;

  static Lanes of(const Register& values) {
    Lanes lanes(0);
    lanes.values = values;
    return lanes;
  }

  /// sin(x + phase pi), which `exact` also gives. Eigen 3.4 has it for registers of floats only. This takes whole half
  /// turns off, with pi in three parts whose first two multiples are exact, and sums Taylor's series on the rest.
  template <class Function>
  Lanes wave(double phase, const Function& exact) const {
    if constexpr (!Traits::HasSin && size > 1 && std::is_same_v<Scalar, double>) {
      if (Eigen::internal::predux_max(Eigen::internal::pabs(values)) < 1e6) {
        const auto floor = [](const Lanes& x) { return of(Eigen::internal::pfloor(x.values)); };
        const Lanes halves = floor(*this * std::numbers::inv_pi + (0.5 + phase)), taken = halves - phase;
        const Lanes rest =
            *this - taken * 3.14159265346825122834 - taken * 1.21542010126079319532e-10 - taken * 4.044532497591901e-21;
        const Lanes square = rest * rest;
        Lanes sum = 1;
#pragma GCC unroll 10
        for (int n = 20; n > 0; n -= 2) sum = 1 - sum * (square * (1.0 / (n * (n + 1))));
        return rest * sum * (1 - 2 * halves + 4 * floor(0.5 * halves));
      }
    }
    return each<Traits::HasSin>(exact);
  }

  /// On the whole register where Eigen can, and otherwise lane by lane.
  template <bool Vectorised, class Function>
  Lanes each(const Function& function) const {
    if constexpr (Vectorised) {
      return of(function(values));
    } else {
      std::array<Scalar, size> lanes;
      store(lanes.data());
      for (Scalar& value : lanes) value = function(value);
      return load(lanes.data());
    }
  }
};

}  // namespace oplearn::simd

#pragma GCC diagnostic pop

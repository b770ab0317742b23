// Work on rows of a few dozen values, where Eigen's loops spend most of their time on reaching an aligned address.
#pragma once

#include "oplearn/math/product.hpp"

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace oplearn {

namespace detail {

/// Calls body(a register of zeros, i) for i from `first` to `count`: the widest registers first, then narrower ones.
template <class Scalar, int Size = simd::widest<Scalar>, class Body>
EIGEN_ALWAYS_INLINE void each_register(Index count, const Body& body, Index first = 0) {
  using Packet = simd::Packet<Scalar, Size>;
  constexpr int lanes = simd::lanes<Packet>;
  for (; first + lanes <= count; first += lanes) body(simd::pset1<Packet>(Scalar{0}), first);
  if constexpr (lanes > 1) {
    if (first < count) each_register<Scalar, lanes / 2>(count, body, first);
  }
}

}  // namespace detail

template <class Scalar>
[[gnu::flatten]] Scalar dot(const Scalar* a, const Scalar* b, Index count) {
  using Wide = simd::Packet<Scalar>;
  const Index whole = count - count % simd::lanes<Wide>;
  Wide sums = simd::pset1<Wide>(Scalar{0});
  for (Index i = 0; i < whole; i += simd::lanes<Wide>) {
    sums = simd::pmadd(simd::ploadu<Wide>(a + i), simd::ploadu<Wide>(b + i), sums);
  }
  Scalar sum = simd::predux(sums);
  const auto add = [&]<class Packet>(Packet, Index i) {
    sum += simd::predux(simd::pmul(simd::ploadu<Packet>(a + i), simd::ploadu<Packet>(b + i)));
  };
  detail::each_register<Scalar>(count, add, whole);
  return sum;
}

/// to += factor * from.
template <class Scalar>
[[gnu::flatten]] void add_multiple(Scalar factor, const Scalar* from, Scalar* to, Index count) {
  detail::each_register<Scalar>(count, [=]<class Packet>(Packet, Index i) {
    simd::pstoreu(
        to + i, simd::pmadd(simd::pset1<Packet>(factor), simd::ploadu<Packet>(from + i), simd::ploadu<Packet>(to + i)));
  });
}

/// `sum` may be one of the rows.
template <class Scalar>
[[gnu::flatten]] void sum_rows(ConstView<Scalar> rows, Scalar* sum) {
  detail::each_register<Scalar>(rows.cols, [=]<class Packet>(Packet total, Index j) {
    for (Index i = 0; i < rows.rows; ++i) total = simd::padd(total, simd::ploadu<Packet>(&rows(i, j)));
    simd::pstoreu(sum + j, total);
  });
}

/// to(i, j) = from(i, j) * factors[j], times row_factors[i] if there are any. `from` may be `to`.
template <class Scalar>
[[gnu::flatten]] void scale_columns(ConstView<Scalar> from, const std::type_identity_t<Scalar>* factors,
                                    View<Scalar> to, const std::type_identity_t<Scalar>* row_factors = nullptr) {
  detail::each_register<Scalar>(from.cols, [=]<class Packet>(Packet, Index j) {
    const Packet factor = simd::ploadu<Packet>(factors + j);
    for (Index i = 0; i < from.rows; ++i) {
      const Packet scaled = simd::pmul(simd::ploadu<Packet>(&from(i, j)), factor);
      simd::pstoreu(&to(i, j), row_factors ? simd::pmul(scaled, simd::pset1<Packet>(row_factors[i])) : scaled);
    }
  });
}

}  // namespace oplearn

#pragma GCC diagnostic pop

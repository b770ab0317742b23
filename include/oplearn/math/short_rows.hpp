// Work on rows of a few dozen values, where Eigen's loops spend most of their time on reaching an aligned address.
// These also compile once, where each new Eigen expression adds a tenth of a second to every program.
#pragma once

#include <algorithm>
#include <cmath>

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

/// sum = the rows' sum, plus `start` unless that is null. `sum` may be that or one of the rows.
template <class Scalar>
[[gnu::flatten]] void sum_rows(ConstView<Scalar> rows, Scalar* sum,
                               const std::type_identity_t<Scalar>* start = nullptr) {
  detail::each_register<Scalar>(rows.cols, [=]<class Packet>(Packet zero, Index j) {
    const auto at = [&](Index i) { return simd::ploadu<Packet>(&rows(i, j)); };
    Packet total = start ? simd::ploadu<Packet>(start + j) : zero;
    Index i = 0;
    // In fours, as each addition to the total waits for the one before.
    for (; i + 4 <= rows.rows; i += 4) {
      total = simd::padd(total, simd::padd(simd::padd(at(i), at(i + 1)), simd::padd(at(i + 2), at(i + 3))));
    }
    for (; i < rows.rows; ++i) total = simd::padd(total, at(i));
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

template <class Scalar>
View<Scalar> view(RowVector<Scalar>& row) {
  return {row.data(), 1, row.size()};
}
template <class Scalar>
View<const Scalar> view(const RowVector<Scalar>& row) {
  return {row.data(), 1, row.size()};
}

/// The same row `count` times. Whatever is added to these rows adds up in that one.
template <class T>
View<T> repeated_row(T* row, Index count, Index size) {
  return {row, count, size, 0};
}

/// to = from, or 0 if `from` is null.
template <class Scalar>
[[gnu::flatten]] void copy_values(const Scalar* from, Scalar* to, Index count) {
  detail::each_register<Scalar>(count, [=]<class Packet>(Packet zero, Index i) {
    simd::pstoreu(to + i, from ? simd::ploadu<Packet>(from + i) : zero);
  });
}

template <class Scalar>
[[gnu::flatten]] void fill_values(Scalar value, Scalar* to, Index count) {
  detail::each_register<Scalar>(
      count, [=]<class Packet>(Packet, Index i) { simd::pstoreu(to + i, simd::pset1<Packet>(value)); });
}

/// to = start + factor * from, where a null start is zero. `to` may be either of the others.
template <class Scalar>
[[gnu::flatten]] void set_sum(const std::type_identity_t<Scalar>* start, Scalar factor, const Scalar* from, Scalar* to,
                              Index count) {
  detail::each_register<Scalar>(count, [=]<class Packet>(Packet zero, Index i) {
    simd::pstoreu(to + i, simd::pmadd(simd::pset1<Packet>(factor), simd::ploadu<Packet>(from + i),
                                      start ? simd::ploadu<Packet>(start + i) : zero));
  });
}

/// to += factor * from.
template <class Scalar>
void add_multiple(Scalar factor, const Scalar* from, Scalar* to, Index count) {
  set_sum(to, factor, from, to, count);
}

/// to = a * b, plus `start` unless that is null. `to` may be any of the others.
template <class Scalar>
[[gnu::flatten]] void multiply_values(const Scalar* a, const Scalar* b, const Scalar* start, Scalar* to, Index count) {
  detail::each_register<Scalar>(count, [=]<class Packet>(Packet zero, Index i) {
    simd::pstoreu(to + i, simd::pmadd(simd::ploadu<Packet>(a + i), simd::ploadu<Packet>(b + i),
                                      start ? simd::ploadu<Packet>(start + i) : zero));
  });
}

/// to = f(a, b, c), where f works on registers of any width. `to` may be any of the others.
template <class Scalar, class Function>
EIGEN_ALWAYS_INLINE void combine_values(const Scalar* a, const Scalar* b, const Scalar* c, Scalar* to, Index count,
                                        const Function& f) {
  detail::each_register<Scalar>(count, [=]<class Packet>(Packet, Index i) {
    simd::pstoreu(to + i, f(simd::ploadu<Packet>(a + i), simd::ploadu<Packet>(b + i), simd::ploadu<Packet>(c + i)));
  });
}

/// to = (from - shift) / divisor. `from` may be `to`.
template <class Scalar>
[[gnu::flatten]] void standardise(const Scalar* from, const Scalar* shift, const Scalar* divisor, Scalar* to,
                                  Index count) {
  combine_values(from, shift, divisor, to, count,
                 [](auto x, auto s, auto d) { return simd::pdiv(simd::psub(x, s), d); });
}

// The same on each row of a view, where a view without data is zero. Passing views to a call takes longer than the
// work on a short row, so these are inlined.
template <class Scalar>
EIGEN_ALWAYS_INLINE void copy_entries(ConstView<Scalar> from, View<Scalar> to) {
  for (Index i = 0; i < to.rows; ++i) copy_values(from.row(i), to.row(i), to.cols);
}
template <class Scalar>
EIGEN_ALWAYS_INLINE void add_entries(ConstView<Scalar> from, View<Scalar> to, std::type_identity_t<Scalar> factor = 1) {
  for (Index i = 0; i < to.rows; ++i) add_multiple(factor, from.row(i), to.row(i), to.cols);
}
template <class Scalar>
EIGEN_ALWAYS_INLINE void multiply_entries(ConstView<Scalar> a, ConstView<Scalar> b, View<Scalar> to,
                                          ConstView<Scalar> start = {}) {
  for (Index i = 0; i < to.rows; ++i) multiply_values(a.row(i), b.row(i), start.row(i), to.row(i), to.cols);
}

/// Of an Eigen vector or matrix without gaps.
template <class Dense>
bool entries_finite(const Dense& values) {
  return std::all_of(values.data(), values.data() + values.size(), [](auto value) { return std::isfinite(value); });
}

}  // namespace oplearn

#pragma GCC diagnostic pop

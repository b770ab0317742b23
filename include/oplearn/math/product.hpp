// The dense kernel: a register-tiled matrix product that packs nothing and allocates nothing, so that it is fast
// on the small and thin matrices of a network. Each entry is summed in the order of the inner index.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "oplearn/core/types.hpp"
#include "oplearn/math/packet.hpp"

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace oplearn {

/// Row-major values that someone else owns. `T` may be const.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = cols;  ///< from one row to the next

  T* row(Index i) const { return data + i * stride; }
  T& operator()(Index i, Index j) const { return data[i * stride + j]; }
  View middle_rows(Index first, Index count) const { return {row(first), count, cols, stride}; }
  View middle_cols(Index first, Index count) const { return {data + first, rows, count, stride}; }
  operator View<const T>() const { return {data, rows, cols, stride}; }

  auto matrix() const {
    using Plain = Matrix<std::remove_const_t<T>>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped, Eigen::Unaligned, Eigen::OuterStride<>>(data, rows, cols, Eigen::OuterStride<>(stride));
  }
};

/// A view to read, whose scalar type is deduced from other arguments.
template <class Scalar>
using ConstView = std::type_identity_t<View<const Scalar>>;

template <class Scalar>
View<Scalar> view(Matrix<Scalar>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}
template <class Scalar>
View<const Scalar> view(const Matrix<Scalar>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

/// All values of a view without gaps between its rows, as one array.
template <class T>
auto flat(View<T> values) {
  using Plain = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(values.data, values.rows * values.cols);
}

/// The left factor of a product, which may be a transpose at no cost.
template <class Scalar>
struct LeftFactor {
  const Scalar* data;
  Index row_stride;
  Index column_stride;

  template <class T>
  LeftFactor(View<T> values, bool transpose = false)
      : data(values.data), row_stride(transpose ? 1 : values.stride), column_stride(transpose ? values.stride : 1) {}
};

template <class T>
LeftFactor<std::remove_const_t<T>> transposed(View<T> values) {
  return {values, true};
}

namespace detail {

/// c = start + a b. A start with stride 0 is a bias, and one without data is zero.
/// If `Stacked`, each row has a b of its own, and they lie `b_step` apart.
template <class Element, bool Stacked = false>
struct Product {
  using Scalar = Element;
  static constexpr bool stacked = Stacked;

  LeftFactor<Scalar> a;
  View<const Scalar> b;
  View<const Scalar> start;
  View<Scalar> c;
  Index b_step = 0;
};

constexpr int lower_tile(int rows) { return rows > 4 ? 4 : rows / 2; }

/// `Rows` x `Count` registers of c, at row i and column j. At the right edge the last register overlaps the one before,
/// and at the bottom the last row is repeated.
template <int Rows, int Size, int Count, class Job>
EIGEN_ALWAYS_INLINE void product_tile(const Job& p, Index i, Index j) {
  using Scalar = typename Job::Scalar;
  using Packet = simd::Packet<Scalar, Size>;
  constexpr Index lanes = simd::lanes<Packet>;
  const Index last = std::min((Count - 1) * lanes, p.c.cols - lanes - j);
  const auto column = [&](int n) { return n + 1 < Count ? n * lanes : last; };
  const Index rows_left = p.c.rows - i;
  const auto step = [&](int r, Index stride) { return r < lower_tile(Rows) || r + 1 < rows_left ? stride : 0; };

  Packet sum[Rows][Count];
  const Scalar* a[Rows];
  const Scalar* b[Rows];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    a[r] = r == 0 ? p.a.data + i * p.a.row_stride : a[r - 1] + step(r - 1, p.a.row_stride);
    b[r] = r == 0 ? p.b.data + j + (Job::stacked ? i * p.b_step : 0) : b[r - 1] + step(r - 1, p.b_step);
#pragma GCC unroll 8
    for (int n = 0; n < Count; ++n) sum[r][n] = simd::pset1<Packet>(Scalar{0});
  }
  if (p.start.data) {
    const Scalar* start = &p.start(i, j);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
      for (int n = 0; n < Count; ++n) sum[r][n] = simd::ploadu<Packet>(start + column(n));
      if (r + 1 < Rows) start += step(r, p.start.stride);
    }
  }
  for (Index k = 0; k < p.b.rows; ++k) {
    Packet right[Count];
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      if (r == 0 || Job::stacked) {
#pragma GCC unroll 8
        for (int n = 0; n < Count; ++n) right[n] = simd::ploadu<Packet>(b[r] + k * p.b.stride + column(n));
      }
      const Packet left = simd::pset1<Packet>(a[r][k * p.a.column_stride]);
#pragma GCC unroll 8
      for (int n = 0; n < Count; ++n) sum[r][n] = simd::pmadd(left, right[n], sum[r][n]);
    }
  }
  Scalar* c = &p.c(i, j);
  const Index stride = p.c.stride;  // a copy, which the stores cannot change
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
    for (int n = 0; n < Count; ++n) simd::pstoreu(c + column(n), sum[r][n]);
    if (r + 1 < Rows) c += step(r, stride);
  }
}

/// Tiles from row i down, until a lower one would cover the rest. Returns the row after them. Stacked rows are
/// too few to pay for setting up the loop, so they take one tile.
template <int Rows, int Size, int Count, class Job>
[[gnu::noinline]] Index equal_tiles(const Job& p, Index i, Index j) {
  do {
    product_tile<Rows, Size, Count>(p, i, j);
    i += Rows;
  } while (!Job::stacked && p.c.rows - i > lower_tile(Rows));
  return i;
}

/// Rows from i on of one strip of columns: the tallest tiles, and then the lowest one that covers the rest.
template <int Rows, int Size, int Count, class Job>
EIGEN_ALWAYS_INLINE void product_tiles(const Job& p, Index i, Index j) {
  while (p.c.rows - i > lower_tile(Rows)) i = equal_tiles<Rows, Size, Count>(p, i, j);
  if constexpr (Rows > 1) product_tiles<lower_tile(Rows), Size, Count>(p, i, j);
}

/// `Count` registers of `Size` values from column j on.
template <int Size, int Count, class Job>
EIGEN_ALWAYS_INLINE void product_strip(const Job& p, Index j) {
  // A stacked tile reuses nothing: it only needs enough independent sums to hide their latency.
  constexpr int rows = Job::stacked ? std::min(5, 8 / Count) : std::min(8, (simd::registers - Count - 2) / Count);
  product_tiles<rows, Size, Count>(p, 0, j);
}

/// Covers the columns with strips of at most `Most` registers, the widest that fit. The last of several strips has two
/// registers or more, so that it can end at any column.
template <class Job, int Size = simd::widest<typename Job::Scalar>, int Most = simd::registers / 8>
void product_columns(const Job& p) {
  constexpr int lanes = simd::lanes<simd::Packet<typename Job::Scalar, Size>>;
  if constexpr (lanes > 1) {
    if (p.c.cols < lanes) return product_columns<Job, lanes / 2, 2>(p);
  }
  for (Index j = 0, count = 0; j < p.c.cols; j += count * lanes) {
    const Index needed = divide_up(p.c.cols - j, lanes);
    count = needed == Most + 1 ? Most - 1 : std::min<Index>(needed, Most);
    [&]<int... Less>(std::integer_sequence<int, Less...>) {
      (void)((count == Less + 1 && (product_strip<Size, Less + 1>(p, j), true)) || ...);
    }
    (std::make_integer_sequence<int, Most>{});
  }
}

/// Deep products go in slices, so that a strip of b stays in the second cache while the rows of a pass.
inline constexpr Index product_slice = 512;

template <class Scalar>
[[gnu::noinline]] void run_sliced_product(const Product<Scalar>& whole) {
  Product<Scalar> p = whole;
  const Index depth = p.b.rows;
  for (Index k = 0;;
       p.a.data += product_slice * p.a.column_stride, p.b.data += product_slice * p.b.stride, p.start = p.c) {
    p.b.rows = std::min(product_slice, depth - k);
    product_columns(p);
    if ((k += product_slice) >= depth) return;
  }
}

template <class Scalar>
void run_product(const Product<Scalar>& p) {
  p.b.rows > product_slice ? run_sliced_product(p) : product_columns(p);
}

}  // namespace detail

/// c = a b, plus `bias` in every row if there is one. The sizes come from b and c, and c overlaps neither factor.
template <class Scalar>
void multiply(std::type_identity_t<LeftFactor<Scalar>> a, ConstView<Scalar> b, View<Scalar> c,
              const std::type_identity_t<Scalar>* bias = nullptr) {
  detail::run_product<Scalar>({a, b, {bias, c.rows, c.cols, 0}, c});
}

/// Row i of c is row i of `start`, plus row i of a times a matrix of its own, which lies i * `step` after b.
template <class Scalar>
void multiply_stacked(ConstView<Scalar> a, ConstView<Scalar> b, Index step, ConstView<Scalar> start, View<Scalar> c) {
  detail::product_columns(detail::Product<Scalar, true>{a, b, start, c, step});
}

/// c += a b.
template <class Scalar>
void multiply_add(std::type_identity_t<LeftFactor<Scalar>> a, ConstView<Scalar> b, View<Scalar> c) {
  detail::run_product<Scalar>({a, b, c, c});
}

/// target = source', in square blocks of registers if one fits. At the edges they overlap.
template <class Scalar, int Size = std::min(8, simd::widest<Scalar>)>
[[gnu::flatten]] void transpose(ConstView<Scalar> source, View<Scalar> target) {
  const ConstView<Scalar> from = source;  // copies, which the stores cannot change
  const View<Scalar> to = target;
  using Packet = simd::Packet<Scalar, Size>;
  constexpr int lanes = simd::lanes<Packet>;
  if (from.rows < lanes || from.cols < lanes) {
    if constexpr (lanes > 4) return transpose<Scalar, 4>(from, to);
    for (Index i = 0; i < from.rows; ++i) {
      for (Index j = 0; j < from.cols; ++j) to(j, i) = from(i, j);
    }
    return;
  }
  for (Index top = 0; top < from.rows; top += lanes) {
    const Index i = std::min(top, from.rows - lanes);
    for (Index left = 0; left < from.cols; left += lanes) {
      const Index j = std::min(left, from.cols - lanes);
      simd::PacketBlock<Packet, lanes> block;
#pragma GCC unroll 8
      for (int r = 0; r < lanes; ++r) block.packet[r] = simd::ploadu<Packet>(&from(i + r, j));
      simd::ptranspose(block);
#pragma GCC unroll 8
      for (int r = 0; r < lanes; ++r) simd::pstoreu(&to(j + r, i), block.packet[r]);
    }
  }
}

}  // namespace oplearn

#pragma GCC diagnostic pop

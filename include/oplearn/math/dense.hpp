// Products and distances of whole matrices in double precision, cut into blocks for the dense kernel and the threads.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/math/gram.hpp"
#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// The values in double precision; floats are copied to `scratch`.
template <class Scalar>
View<const double> in_double(View<const Scalar> values, Matrix<double>& scratch) {
  if constexpr (std::is_same_v<Scalar, double>) {
    return values;
  } else {
    scratch = values.matrix().template cast<double>();
    return view(scratch);
  }
}

/// c += a b.
template <class Scalar = double>
void add_product(LeftFactor<double> a, ConstView<Scalar> b, View<double> c) {
  if (c.rows == 0) return;
  // With few rows the product waits for b to come from memory, which is fastest along a few long rows at a time.
  const bool streams = c.rows <= 32 && c.cols >= 2048;
  const Index height = divide_up(c.rows, std::max<Index>(1, divide_up(c.rows, 128)));
  const Index width = streams ? 1024 : 192;
  const Index depth = streams ? 16 : 256;
  const Index across = divide_up(c.cols, width);
  share_if_large(c.rows * c.cols * b.rows, divide_up(c.rows, height) * across, [&](Index block) {
    const Index i = block / across * height;
    const Index j = block % across * width;
    const View<double> part =
        c.middle_rows(i, std::min(height, c.rows - i)).middle_cols(j, std::min(width, c.cols - j));
    LeftFactor<double> left = a;
    left.data += i * a.row_stride;
    if (!streams && part.rows >= 24) return add_packed_product(left, b.middle_cols(j, part.cols), part);
    Matrix<double> scratch;
    for (Index k = 0; k < b.rows; k += depth, left.data += depth * a.column_stride) {
      multiply_add(left, in_double(b.middle_rows(k, std::min(depth, b.rows - k)).middle_cols(j, part.cols), scratch),
                   part);
    }
  });
}

/// a b.
inline Matrix<double> product(View<const double> a, View<const double> b) {
  Matrix<double> c = large_zeros(a.rows, b.cols);
  add_product(a, b, view(c));
  return c;
}
inline Matrix<double> product(const Matrix<double>& a, const Matrix<double>& b) { return product(view(a), view(b)); }

/// a' b.
inline Matrix<double> transposed_product(View<const double> a, View<const double> b) {
  Matrix<double> c = large_zeros(a.cols, b.cols);
  sum_over_rows(b.rows, view(c), [&](Index first, Index count, View<double> sum) {
    add_product(transposed(a.middle_rows(first, count)), b.middle_rows(first, count), sum);
  });
  return c;
}

/// transpose() on all threads.
inline void share_transpose(View<const double> source, View<double> target) {
  parallel_blocks(source.cols, 64 * (1 + 1024 / (source.rows + 1)), [&](Index first, Index count) {
    transpose(source.middle_cols(first, count), target.middle_rows(first, count));
  });
}

inline Matrix<double> transpose_of(View<const double> values) {
  Matrix<double> result = large_matrix<double>(values.cols, values.rows);
  share_transpose(values, view(result));
  return result;
}
inline Matrix<double> transpose_of(const Matrix<double>& values) { return transpose_of(view(values)); }

/// a' a, at half the cost of the product.
inline Matrix<double> gram_matrix(const Matrix<double>& a) {
  Matrix<double> gram = large_zeros(a.cols(), a.cols());
  add_gram(view(a), gram);
  for (Index first = 0; first < a.cols(); first += 32) {
    for (Index j = first + 1; j < a.cols(); ++j) {
      for (Index i = first; i < std::min(j, first + 32); ++i) gram(j, i) = gram(i, j);
    }
  }
  return gram;
}

inline Matrix<double> rows_of(const Matrix<double>& values, const std::vector<Index>& rows) {
  Matrix<double> some(std::ssize(rows), values.cols());
  for (Index i = 0; i < some.rows(); ++i) std::copy_n(view(values).row(rows[i]), some.cols(), view(some).row(i));
  return some;
}

inline RowVector<double> column_sums(const Matrix<double>& values) {
  RowVector<double> sums = RowVector<double>::Zero(values.cols());
  add_entries(view(values), repeated_row(sums.data(), values.rows(), sums.size()));
  return sums;
}

/// The root mean square of each column.
inline RowVector<double> column_sizes(const Matrix<double>& values) {
  RowVector<double> sizes = RowVector<double>::Zero(values.cols());
  const View<double> sums = repeated_row(sizes.data(), values.rows(), sizes.size());
  multiply_entries(view(values), view(values), sums, sums);
  for (Index j = 0; j < sizes.size(); ++j) sizes[j] = std::sqrt(sizes[j] / static_cast<double>(values.rows()));
  return sizes;
}

inline Matrix<double> scaled_columns(Matrix<double> values, const RowVector<double>& factors) {
  multiply_entries(view(values), repeated_row(factors.data(), values.rows(), factors.size()), view(values));
  return values;
}

/// `values` at the top left of a larger matrix of zeros.
inline Matrix<double> padded(const Matrix<double>& values, Index rows, Index columns) {
  Matrix<double> larger = large_zeros(rows, columns);
  copy_entries(view(values), view(larger).middle_rows(0, values.rows()).middle_cols(0, values.cols()));
  return larger;
}

namespace detail {

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

/// `Rows` x `Count` registers of `Size` distances, at row i and column j.
template <int Rows, int Size, int Count>
EIGEN_ALWAYS_INLINE void squared_distance_tile(View<const double> rows, View<const double> columns,
                                               View<double> distances, Index i, Index j) {
  using Packet = simd::Packet<double, Size>;
  constexpr Index lanes = simd::lanes<Packet>;
  Packet sums[Rows * Count];
#pragma GCC unroll 16
  for (int s = 0; s < Rows * Count; ++s) sums[s] = simd::pset1<Packet>(0.0);
  for (Index k = 0; k < columns.rows; ++k) {
#pragma GCC unroll 16
    for (int s = 0; s < Rows * Count; ++s) {
      const Packet gap = simd::psub(simd::ploadu<Packet>(&columns(k, j + s % Count * lanes)),
                                    simd::pset1<Packet>(rows(i + s / Count, k)));
      sums[s] = simd::pmadd(gap, gap, sums[s]);
    }
  }
#pragma GCC unroll 16
  for (int s = 0; s < Rows * Count; ++s) simd::pstoreu(&distances(i + s / Count, j + s % Count * lanes), sums[s]);
}

/// Columns from j on: strips of `Count` registers of `Size` values, then narrower ones.
template <int Size, int Count>
void squared_distance_strips(View<const double> rows, View<const double> columns, View<double> distances, Index j) {
  constexpr Index lanes = simd::lanes<simd::Packet<double, Size>>;
  constexpr int height = Count == 4 ? simd::registers / 8 : 1;
  for (; j + Count * lanes <= columns.cols; j += Count * lanes) {
    Index i = 0;
    for (; height > 1 && i + height <= rows.rows; i += height)
      squared_distance_tile<height, Size, Count>(rows, columns, distances, i, j);
    for (; i < rows.rows; ++i) squared_distance_tile<1, Size, Count>(rows, columns, distances, i, j);
  }
  if constexpr (Count > 1) {
    squared_distance_strips<Size, Count / 2>(rows, columns, distances, j);
  } else if constexpr (lanes > 1) {
    squared_distance_strips<lanes / 2, 1>(rows, columns, distances, j);
  }
}

#pragma GCC diagnostic pop

}  // namespace detail

/// From each row of `rows` to each column of `columns`. It sums squared differences, because expanding the square
/// would cost near points their digits. Serial, and allocates nothing.
inline void squared_distances(View<const double> rows, View<const double> columns, View<double> distances) {
  detail::squared_distance_strips<simd::widest<double>, 4>(rows, columns, distances, 0);
}

inline Matrix<double> squared_distances(const Matrix<double>& rows, const Matrix<double>& columns) {
  Matrix<double> distances = large_matrix<double>(rows.rows(), columns.cols());
  parallel_blocks(rows.rows(), 64, [&](Index first, Index count) {
    squared_distances(view(rows).middle_rows(first, count), view(columns), view(distances).middle_rows(first, count));
  });
  return distances;
}

}  // namespace oplearn

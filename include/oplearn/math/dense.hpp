// Products and distances of whole matrices in double precision, cut into blocks for the dense kernel and the threads.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "oplearn/core/parallel.hpp"
#include "oplearn/math/gram.hpp"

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
  // With few rows the product waits for b to come from memory, which is fastest along a few long rows at a time.
  const bool streams = c.rows <= 32 && c.cols >= 2048;
  const Index height = 96;
  const Index width = streams ? 1024 : 192;
  const Index depth = streams ? 16 : 256;
  const Index across = divide_up(c.cols, width);
  parallel_for(divide_up(c.rows, height) * across, [&](Index block) {
    const Index i = block / across * height;
    const Index j = block % across * width;
    const View<double> part =
        c.middle_rows(i, std::min(height, c.rows - i)).middle_cols(j, std::min(width, c.cols - j));
    Matrix<double> scratch;
    for (Index k = 0; k < b.rows; k += depth) {
      LeftFactor<double> left = a;
      left.data += i * a.row_stride + k * a.column_stride;
      multiply_add(left, in_double(b.middle_rows(k, std::min(depth, b.rows - k)).middle_cols(j, part.cols), scratch),
                   part);
    }
  });
}

/// a b.
inline Matrix<double> product(View<const double> a, View<const double> b) {
  Matrix<double> c = Matrix<double>::Zero(a.rows, b.cols);
  add_product(a, b, view(c));
  return c;
}
inline Matrix<double> product(const Matrix<double>& a, const Matrix<double>& b) { return product(view(a), view(b)); }

/// a' b.
inline Matrix<double> transposed_product(View<const double> a, View<const double> b) {
  Matrix<double> c = Matrix<double>::Zero(a.cols, b.cols);
  add_product(transposed(a), b, view(c));
  return c;
}

inline Matrix<double> transpose_of(View<const double> values) {
  Matrix<double> result(values.cols, values.rows);
  transpose(values, view(result));
  return result;
}
inline Matrix<double> transpose_of(const Matrix<double>& values) { return transpose_of(view(values)); }

/// a' a, at half the cost of the product.
inline Matrix<double> gram_matrix(const Matrix<double>& a) {
  Matrix<double> gram = Matrix<double>::Zero(a.cols(), a.cols());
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
  for (Index i = 0; i < some.rows(); ++i) some.row(i) = values.row(rows[i]);
  return some;
}

inline RowVector<double> column_sums(const Matrix<double>& values) {
  RowVector<double> sums = RowVector<double>::Zero(values.cols());
  for (Index i = 0; i < values.rows(); ++i) sums += values.row(i);
  return sums;
}

/// The root mean square of each column.
inline RowVector<double> column_sizes(const Matrix<double>& values) {
  return (column_sums(values.cwiseAbs2()) / static_cast<double>(values.rows())).cwiseSqrt();
}

inline Matrix<double> scaled_columns(Matrix<double> values, const RowVector<double>& factors) {
  for (Index i = 0; i < values.rows(); ++i) values.row(i) = values.row(i).cwiseProduct(factors);
  return values;
}

/// `values` at the top left of a larger matrix of zeros.
inline Matrix<double> padded(const Matrix<double>& values, Index rows, Index columns) {
  Matrix<double> larger = Matrix<double>::Zero(rows, columns);
  larger.topLeftCorner(values.rows(), values.cols()) = values;
  return larger;
}

namespace detail {

template <int Width>
void squared_distance_strips(View<const double> rows, View<const double> columns, View<double> distances, Index j) {
  using Strip = Eigen::Array<double, Width, 1>;
  for (; j + Width <= columns.cols; j += Width) {
    for (Index i = 0; i < rows.rows; ++i) {
      Strip sum = Strip::Zero();
      for (Index k = 0; k < columns.rows; ++k) sum += (Eigen::Map<const Strip>(&columns(k, j)) - rows(i, k)).square();
      Eigen::Map<Strip>(&distances(i, j)) = sum;
    }
  }
  if constexpr (Width > 1) squared_distance_strips<Width / 2>(rows, columns, distances, j);
}

}  // namespace detail

/// From each row of `rows` to each column of `columns`. It sums squared differences, because expanding the square
/// would cost near points their digits. Serial, and allocates nothing.
inline void squared_distances(View<const double> rows, View<const double> columns, View<double> distances) {
  detail::squared_distance_strips<4 * simd::widest<double>>(rows, columns, distances, 0);
}

inline Matrix<double> squared_distances(const Matrix<double>& rows, const Matrix<double>& columns) {
  Matrix<double> distances(rows.rows(), columns.cols());
  parallel_blocks(rows.rows(), 256, [&](Index first, Index count) {
    squared_distances(view(rows).middle_rows(first, count), view(columns), view(distances).middle_rows(first, count));
  });
  return distances;
}

}  // namespace oplearn

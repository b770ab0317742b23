// A = U' U with U upper triangular, and the solves that go with it. Unlike Eigen's LLT these take semidefinite
// matrices, use every thread without changing a bit, and add next to nothing to the time to compile.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "oplearn/math/dense.hpp"

namespace oplearn {

namespace detail {

inline constexpr Index triangular_panel = 24;

inline auto row_of(View<double> values, Index i) { return Eigen::Map<RowVector<double>>(values.row(i), values.cols); }

/// Right sides for one thread. A small solve is not worth another.
inline Index solve_width(View<double> b) { return b.rows * b.rows * b.cols < (1 << 19) ? b.cols + 1 : 192; }

/// A zero pivot marks an unknown that was dropped.
inline double reciprocal_or_zero(double pivot) { return pivot > 0 ? 1 / pivot : 0; }

}  // namespace detail

/// Reads the upper triangle. A row that depends on earlier ones, to rounding, comes out as zeros.
inline Matrix<double> cholesky(Matrix<double> a) {
  const Index n = a.rows();
  const Vector<double> diagonal = a.diagonal();
  for (Index first = 0; first < n; first += detail::triangular_panel) {
    const Index count = std::min(detail::triangular_panel, n - first);
    const View<double> above = view(a).middle_rows(0, first).middle_cols(first, n - first);
    const View<double> panel = view(a).middle_rows(first, count).middle_cols(first, n - first);
    panel.matrix() -= transposed_product(above.middle_cols(0, count), above);
    for (Index i = 0; i < count; ++i) {
      auto row = detail::row_of(panel, i);
      for (Index k = 0; k < i; ++k) row -= panel(k, i) * detail::row_of(panel, k);
      row *= row[i] > 1e-15 * diagonal[first + i] ? 1 / std::sqrt(row[i]) : 0;
      a.row(first + i).head(first + i).setZero();
    }
  }
  return a;
}

/// b = inverse(U') b.
inline void solve_transposed(View<const double> upper, View<double> b) {
  parallel_blocks(b.cols, detail::solve_width(b), [&](Index column, Index width) {
    const View<double> x = b.middle_cols(column, width);
    for (Index first = 0; first < b.rows; first += detail::triangular_panel) {
      const Index count = std::min(detail::triangular_panel, b.rows - first);
      x.middle_rows(first, count).matrix() -=
          transposed_product(upper.middle_rows(0, first).middle_cols(first, count), x.middle_rows(0, first));
      for (Index i = first; i < first + count; ++i) {
        for (Index k = first; k < i; ++k) detail::row_of(x, i) -= upper(k, i) * detail::row_of(x, k);
        detail::row_of(x, i) *= detail::reciprocal_or_zero(upper(i, i));
      }
    }
  });
}

/// b = inverse(U) b.
inline void solve_upper(View<const double> upper, View<double> b) {
  parallel_blocks(b.cols, detail::solve_width(b), [&](Index column, Index width) {
    const View<double> x = b.middle_cols(column, width);
    for (Index end = b.rows; end > 0; end -= detail::triangular_panel) {
      const Index first = std::max<Index>(0, end - detail::triangular_panel);
      x.middle_rows(first, end - first).matrix() -= product(
          upper.middle_rows(first, end - first).middle_cols(end, b.rows - end), x.middle_rows(end, b.rows - end));
      for (Index i = end - 1; i >= first; --i) {
        for (Index k = i + 1; k < end; ++k) detail::row_of(x, i) -= upper(i, k) * detail::row_of(x, k);
        detail::row_of(x, i) *= detail::reciprocal_or_zero(upper(i, i));
      }
    }
  });
}

/// inverse(a + shift I) b, from the upper triangle of a.
inline Matrix<double> solve_shifted(Matrix<double> a, double shift, Matrix<double> b) {
  a.diagonal().array() += shift;
  const Matrix<double> upper = cholesky(std::move(a));
  solve_transposed(view(upper), view(b));
  solve_upper(view(upper), view(b));
  return b;
}

/// inverse(U'), which is lower triangular.
inline Matrix<double> inverse_transposed(const Matrix<double>& upper) {
  const Index n = upper.rows();
  Matrix<double> inverse = large_zeros(n, n);
  for (Index i = 0; i < n; ++i) inverse(i, i) = 1;
  parallel_blocks(n, 96, [&](Index first, Index count) {
    solve_transposed(view(upper).middle_rows(first, n - first).middle_cols(first, n - first),
                     view(inverse).middle_rows(first, n - first).middle_cols(first, count));
  });
  return inverse;
}

/// The places of the `count` largest values, largest first.
inline std::vector<Index> largest_entries(const Vector<double>& values, Index count) {
  std::vector<Index> places(values.size());
  std::iota(places.begin(), places.end(), Index{0});
  count = std::min(count, values.size());
  std::partial_sort(places.begin(), places.begin() + count, places.end(),
                    [&](Index a, Index b) { return values[a] > values[b] || (values[a] == values[b] && a < b); });
  places.resize(count);
  return places;
}

/// Adds rows to `factor` until factor' factor is within `tolerance` of a semidefinite matrix with a unit diagonal, or
/// it has `row_limit` rows. `matrix_rows` gives any rows of that matrix. Returns each new row's pivot: the column that
/// was about the worst matched before it, and is exact after it.
inline std::vector<Index> extend_pivoted_cholesky(
    Matrix<double>& factor, const std::function<Matrix<double>(const std::vector<Index>&)>& matrix_rows,
    double tolerance, Index row_limit) {
  Index rank = factor.rows();
  Vector<double> residuals = Vector<double>::Ones(factor.cols());
  for (Index i = 0; i < rank; ++i) residuals -= factor.row(i).transpose().cwiseAbs2();
  std::vector<Index> pivots;
  while (rank < row_limit && residuals.maxCoeff() > tolerance) {
    const std::vector<Index> candidates = largest_entries(residuals, 32);
    const Index first = rank;
    Matrix<double> columns(std::ssize(candidates), first);
    for (Index c = 0; c < columns.rows(); ++c) columns.row(c) = factor.col(candidates[c]).head(first).transpose();
    const Matrix<double> rows = matrix_rows(candidates) - product(view(columns), view(factor).middle_rows(0, first));
    if (factor.rows() < first + rows.rows()) factor.conservativeResize(2 * first + rows.rows(), Eigen::NoChange);
    for (Index c = 0; c < rows.rows() && rank < row_limit; ++c) {
      const Index pivot = candidates[c];
      if (residuals[pivot] <= std::max(tolerance, 0.5 * residuals.maxCoeff())) continue;
      auto row = factor.row(rank);
      row = rows.row(c);
      for (Index k = first; k < rank; ++k) row -= factor(k, pivot) * factor.row(k);
      if (row[pivot] > 0.5 * tolerance) {
        row /= std::sqrt(row[pivot]);
        for (const Index earlier : pivots) row[earlier] = 0;
        residuals -= row.transpose().cwiseAbs2();
        pivots.push_back(pivot);
        ++rank;
      }
      residuals[pivot] = 0;
    }
  }
  factor.conservativeResize(rank, Eigen::NoChange);
  return pivots;
}

}  // namespace oplearn

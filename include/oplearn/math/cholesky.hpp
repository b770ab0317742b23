// A = U' U with U upper triangular, and the solves that go with it. Unlike Eigen's LLT these take semidefinite
// matrices, use every thread without changing a bit, and add next to nothing to the time to compile.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "oplearn/math/dense.hpp"

namespace oplearn {

namespace detail {

inline constexpr Index triangular_panel = 48;

/// Rows from `first` to `end` of a forward substitution, which hold minus their right sides and lack the terms of the
/// rows from `done` on. reciprocal(i) gives 1 / lower(i, i) when row i has all its terms.
template <class Reciprocal>
void substitute(LeftFactor<double> lower, View<double> x, Index done, Index first, Index end,
                const Reciprocal& reciprocal) {
  LeftFactor<double> terms = lower;
  terms.data += first * lower.row_stride + done * lower.column_stride;
  if (first > done) multiply_add(terms, x.middle_rows(done, first - done), x.middle_rows(first, end - first));
  if (end == first + 1) return set_sum(nullptr, -reciprocal(first), x.row(first), x.row(first), x.cols);
  const Index step = end - first > 6 ? 6 : 1;
  for (Index i = first; i < end; i += step) substitute(lower, x, first, i, std::min(i + step, end), reciprocal);
}

/// Solves for the rows from `first` to `end`, after those above them. The dense kernel only adds, hence the signs.
template <class Reciprocal>
void solve_panel(LeftFactor<double> lower, View<double> x, Index first, Index end, const Reciprocal& reciprocal) {
  for (Index i = first; i < end; ++i) set_sum(nullptr, -1.0, x.row(i), x.row(i), x.cols);
  substitute(lower, x, 0, first, end, reciprocal);
}

/// Rows from `first` on of x = inverse(lower) x. A zero pivot marks an unknown that was dropped.
inline void solve_lower(LeftFactor<double> lower, View<double> x, Index first = 0) {
  const auto reciprocal = [&](Index i) {
    const double pivot = lower.data[i * (lower.row_stride + lower.column_stride)];
    return pivot > 0 ? 1 / pivot : 0;
  };
  // A small solve is not worth another thread.
  const bool small = (x.rows - first) * (x.rows + first) * x.cols < (1 << 22);
  parallel_blocks(
      x.cols, small ? x.cols + 1 : std::min<Index>(128, divide_up(x.cols, 16) * 8), [&](Index column, Index width) {
        for (Index i = first; i < x.rows; i += triangular_panel) {
          solve_panel(lower, x.middle_cols(column, width), i, std::min(i + triangular_panel, x.rows), reciprocal);
        }
      });
}

}  // namespace detail

/// Reads the upper triangle. A row that depends on earlier ones, to rounding, comes out as zeros.
inline Matrix<double> cholesky(Matrix<double> a) {
  const Index n = a.rows();
  const Vector<double> diagonal = a.diagonal();
  const LeftFactor<double> lower = transposed(view(a));
  for (Index first = 0; first < n; first += detail::triangular_panel) {
    const Index end = std::min(first + detail::triangular_panel, n);
    const View<double> rows = view(a).middle_rows(0, end);
    detail::solve_panel(lower, rows.middle_cols(first, end - first), first, end,
                        [&](Index i) { return -a(i, i) > 1e-15 * diagonal[i] ? 1 / std::sqrt(-a(i, i)) : 0; });
    if (end < n) detail::solve_lower(lower, rows.middle_cols(end, n - end), first);
    for (Index i = first; i < end; ++i) std::fill_n(rows.row(i), i, 0.0);
  }
  return a;
}

/// b = inverse(U') b.
inline void solve_transposed(View<const double> upper, View<double> b) { detail::solve_lower(transposed(upper), b); }

/// b = inverse(U) b. Read from its last entry backwards, U is lower triangular.
inline void solve_upper(View<const double> upper, View<double> b) {
  if (b.rows == 0) return;
  LeftFactor<double> reversed(View<const double>{&upper(b.rows - 1, b.rows - 1), b.rows, b.rows, -upper.stride});
  reversed.column_stride = -1;
  detail::solve_lower(reversed, {b.row(b.rows - 1), b.rows, b.cols, -b.stride});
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

}  // namespace oplearn

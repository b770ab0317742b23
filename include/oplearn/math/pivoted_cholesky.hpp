// A = L L' to a tolerance, for a semidefinite matrix with a unit diagonal of which only some columns are ever formed.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "oplearn/math/cholesky.hpp"

namespace oplearn {

/// Each new column of L has a pivot: a row that was about the worst matched before it, and is exact after it. The
/// pivots move to the top in their order, so the new columns are lower trapezoidal and no work goes into their zeros.
class PivotedCholesky {
 public:
  /// Of A, at some rows and columns. Several threads call it at once.
  using Entries = std::function<Matrix<double>(const std::vector<Index>&, const std::vector<Index>&)>;

  /// Adds columns to those that are `known` until L L' is within `tolerance` of A, or L has `limit` columns.
  PivotedCholesky(Matrix<double> known, const Entries& entries, double tolerance, Index limit)
      : storage_(std::move(known)), order_(storage_.rows()), residuals_(storage_.rows()), columns_(storage_.cols()) {
    std::iota(order_.begin(), order_.end(), Index{0});
    for (Index i = 0; i < rows(); ++i) residuals_[i] = 1 - dot(row(i), row(i), columns_);
    limit = std::min(limit, columns_ + rows());
    while (columns_ < limit && residuals_.maxCoeff() > tolerance) {
      if (storage_.cols() < std::min(columns_ + panel, limit)) {
        const Index room = std::max(4 * panel, 4 * columns_);
        storage_ = padded(storage_, rows(), 2 * room > limit ? limit : room);
      }
      const Index count = choose_pivots(entries, tolerance, std::min(panel, limit - columns_));
      if (count > 0) fill_columns(entries, count);
    }
  }

  View<const double> factor() const { return view(storage_).middle_cols(0, columns_); }
  /// The row of A that each row of the factor stands for.
  const std::vector<Index>& order() const { return order_; }
  std::vector<Index> pivots() const { return rows_of_a(0, pivots_); }

 private:
  static constexpr Index panel = 32;  ///< the most columns that one pass over the rows adds
  static constexpr Index shortlist = 40;

  Index rows() const { return storage_.rows(); }
  double* row(Index i) { return view(storage_).row(i); }
  std::vector<Index> rows_of_a(Index first, Index count) const {
    return {order_.begin() + first, order_.begin() + first + count};
  }

  void swap_rows(Index a, Index b) {
    if (a == b) return;
    std::swap_ranges(row(a), row(a) + columns_, row(b));
    std::swap(order_[a], order_[b]);
    std::swap(residuals_[a], residuals_[b]);
  }

  /// Factorises what is left of A among the worst rows alone. Moves up to `most` of them up as pivots, fills their new
  /// columns, and returns their number.
  Index choose_pivots(const Entries& entries, double tolerance, Index most) {
    std::vector<Index> places = largest_entries(residuals_, std::min(shortlist + 1, rows() - pivots_));
    double least = tolerance;
    if (std::ssize(places) > shortlist) {
      least = std::max(least, 0.5 * residuals_[places.back()]);
      places.pop_back();
    }
    const Index size = std::ssize(places);
    std::vector<Index> candidates(size);
    Matrix<double> earlier(size, columns_);
    for (Index c = 0; c < size; ++c) {
      candidates[c] = order_[places[c]];
      copy_values(row(places[c]), view(earlier).row(c), columns_);
    }
    Matrix<double> left = entries(candidates, candidates);
    add_entries(view(product(earlier, transpose_of(earlier))), view(left), -1);
    for (Index c = 0; c < size; ++c) {
      residuals_[places[c]] = left(c, c) > 0 ? left(c, c) : 0;
      // The last pivots are near the rounding errors. Without a shift above those, the factor can overshoot at rows
      // that come later, which then get too few pivots.
      left(c, c) += 3e-15;
    }

    Matrix<double> added(most, size);  // the new columns, as rows
    std::vector<Index> chosen;
    for (Index k = 0; k < most; ++k) {
      Index best = 0;
      for (Index c = 1; c < size; ++c) best = left(c, c) > left(best, best) ? c : best;
      if (!(left(best, best) > least)) break;
      double* const column = view(added).row(k);
      set_sum(nullptr, 1 / std::sqrt(left(best, best)), view(left).row(best), column, size);
      for (Index c = 0; c < size; ++c) add_multiple(-column[c], column, view(left).row(c), size);
      left(best, best) = 0;
      chosen.push_back(best);
    }
    for (Index k = 0; k < std::ssize(chosen); ++k) {
      const Index top = pivots_ + k, place = places[chosen[k]];
      swap_rows(top, place);
      std::replace(places.begin(), places.end(), top, place);
      for (Index j = 0; j <= k; ++j) row(top)[columns_ + j] = added(j, chosen[k]);
      residuals_[top] = -1;
    }
    return std::ssize(chosen);
  }

  /// The columns of the `count` newest pivots, in the rows below them.
  void fill_columns(const Entries& entries, Index count) {
    const std::vector<Index> newest = rows_of_a(pivots_, count);
    const View<double> pivot_rows = view(storage_).middle_rows(pivots_, count);
    const Matrix<double> earlier = transpose_of(pivot_rows.middle_cols(0, columns_));
    pivots_ += count;
    const Index below = rows() - pivots_, block = below * count * (columns_ + 64) < (1 << 20) ? below + 1 : 192;
    parallel_blocks(below, block, [&](Index first, Index size) {
      const View<double> part = view(storage_).middle_rows(pivots_ + first, size);
      const View<double> added = part.middle_cols(columns_, count);
      multiply(part, view(earlier), added);
      Matrix<double> left = entries(newest, rows_of_a(pivots_ + first, size));
      add_entries(view(transpose_of(added)), view(left), -1);
      detail::solve_lower(pivot_rows.middle_cols(columns_, count), view(left));
      transpose(view(left), added);
      for (Index i = 0; i < size; ++i) residuals_[pivots_ + first + i] -= dot(added.row(i), added.row(i), count);
    });
    columns_ += count;
  }

  Matrix<double> storage_;  ///< the factor, and zeros for columns to come
  std::vector<Index> order_;
  Vector<double> residuals_;  ///< the diagonal of A - L L', and -1 at the pivots
  Index columns_;
  Index pivots_ = 0;
};

}  // namespace oplearn

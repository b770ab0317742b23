// Interpolation among scattered points: a cubic radial spline plus a polynomial through the query's nearest points.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// A value as a weighted sum of the values at known points.
struct Stencil {
  std::vector<Index> points;
  /// Per point, its weight in the value and then in the derivative along each coordinate.
  std::vector<double> weights;
};

/// A k-d tree. Distances are measured with each coordinate scaled to the range 0 to 1.
class ScatteredPoints {
 public:
  explicit ScatteredPoints(Matrix<double> points)
      : points_(std::move(points)), low_(points_.cols()), scale_(points_.cols()), order_(points_.rows()) {
    for (Index a = 0; a < points_.cols(); ++a) {
      double high = low_[a] = points_(0, a);
      for (Index i = 1; i < points_.rows(); ++i) {
        low_[a] = std::min(low_[a], points_(i, a));
        high = std::max(high, points_(i, a));
      }
      const double range = high - low_[a];
      scale_[a] = range > 0 && std::isfinite(range) ? 1 / range : 0;
      for (Index i = 0; i < points_.rows(); ++i)
        points_(i, a) = scale_[a] > 0 ? (points_(i, a) - low_[a]) * scale_[a] : 0;
    }
    std::iota(order_.begin(), order_.end(), Index{0});
    build(0, points_.rows(), 0);
  }

  /// The highest degree whose stencil is small enough and has twice as many points as its polynomial has terms.
  Index degree_limit() const {
    Index degree = 0;
    for (Index terms = 1 + points_.cols(); degree < 6 && 2 * terms < std::min<Index>(points_.rows(), 120);) {
      ++degree;
      terms = terms * (points_.cols() + degree + 1) / (degree + 1);
    }
    return degree;
  }

  /// The point `skipped`, if any, is not used. Past a tenth of the range outside the points, values stay constant.
  void stencil(const double* query, Index degree, Index skipped, Stencil& result) const {
    const Index d = points_.cols();
    RowVector<double> x(d);
    RowVector<double> slopes = scale_;  // of x in the query
    for (Index a = 0; a < d; ++a) {
      const double scaled = scale_[a] > 0 ? (query[a] - low_[a]) * scale_[a] : 0;
      x[a] = std::clamp(scaled, -0.1, 1.1);
      if (x[a] != scaled) slopes[a] = 0;
    }
    const auto terms = monomials(degree);
    Neighbours nearest;
    search(x, 2 * terms.size() + 2, skipped, 0, points_.rows(), 0, nearest);
    const Index k = std::ssize(nearest);
    const Index n = k + std::ssize(terms);
    const double radius = nearest.front().first > 0 ? std::sqrt(nearest.front().first) : 1;
    Matrix<double> offsets(k, d);
    for (Index i = 0; i < k; ++i) {
      for (Index a = 0; a < d; ++a) offsets(i, a) = (points_(nearest[i].second, a) - x[a]) / radius;
    }

    // The last 1 + d columns are the right sides: each basis function's value and gradient at the query.
    Matrix<double> system = Matrix<double>::Zero(n, n + 1 + d);
    for (Index i = 0; i < k; ++i) {
      for (Index j = 0; j < i; ++j) {
        const double r = std::sqrt(squared_distance(&offsets(i, 0), &offsets(j, 0)));
        system(i, j) = system(j, i) = r * r * r;
      }
      system(i, k) = 1;
      for (Index t = 1; t < n - k; ++t) system(i, k + t) = system(i, k + terms[t].first) * offsets(i, terms[t].second);
      for (Index t = k; t < n; ++t) system(t, i) = system(i, t);
      const double r = std::sqrt(nearest[i].first) / radius;
      system(i, n) = r * r * r;
      for (Index a = 0; a < d; ++a) system(i, n + 1 + a) = -3 * r * offsets(i, a);
    }
    for (Index t = 0; t < std::min(n - k, 1 + d); ++t) system(k + t, n + t) = 1;
    // This keeps the system regular where points repeat, or lie on a line or another curve.
    for (Index i = 0; i < n; ++i) system(i, i) = i < k ? 1e-10 : -1e-12;
    solve(system);

    result.points.clear();
    result.weights.clear();
    for (Index i = 0; i < k; ++i) {
      result.points.push_back(nearest[i].second);
      result.weights.push_back(system(i, n));
      for (Index a = 0; a < d; ++a) result.weights.push_back(system(i, n + 1 + a) * slopes[a] / radius);
    }
  }

 private:
  /// Squared distance and point, as a heap with the furthest first.
  using Neighbours = std::vector<std::pair<double, Index>>;

  double squared_distance(const double* from, const double* to) const {
    double sum = 0;
    for (Index a = 0; a < points_.cols(); ++a) sum += (to[a] - from[a]) * (to[a] - from[a]);
    return sum;
  }

  /// Each is an earlier one times a coordinate. The constant comes first, then the coordinates themselves.
  std::vector<std::pair<Index, Index>> monomials(Index degree) const {
    std::vector<std::pair<Index, Index>> terms{{0, 0}};
    for (Index power = 0, parent = 0; power < degree; ++power) {
      for (const Index end = std::ssize(terms); parent < end; ++parent) {
        for (Index a = terms[parent].second; a < points_.cols(); ++a) terms.emplace_back(parent, a);
      }
    }
    return terms;
  }

  /// Gaussian elimination with row pivoting; the solutions replace the right sides.
  static void solve(Matrix<double>& system) {
    const Index n = system.rows();
    for (Index i = 0; i < n; ++i) {
      Index pivot = i;
      for (Index j = i + 1; j < n; ++j) pivot = std::abs(system(j, i)) > std::abs(system(pivot, i)) ? j : pivot;
      if (pivot != i) std::swap_ranges(view(system).row(i), view(system).row(i + 1), view(system).row(pivot));
      const Index rest = system.cols() - i - 1;
      const double factor = system(i, i) != 0 ? 1 / system(i, i) : 0;
      for (Index c = i + 1; c < system.cols(); ++c) system(i, c) *= factor;
      for (Index j = i + 1; j < n; ++j) add_multiple(-system(j, i), &system(i, i + 1), &system(j, i + 1), rest);
    }
    for (Index i = n - 1; i >= 0; --i) {
      for (Index side = n; side < system.cols(); ++side) {
        for (Index j = i + 1; j < n; ++j) system(i, side) -= system(i, j) * system(j, side);
      }
    }
  }

  void build(Index first, Index end, Index axis) {
    if (end - first < 2) return;
    const Index middle = (first + end) / 2;
    std::nth_element(order_.begin() + first, order_.begin() + middle, order_.begin() + end,
                     [&](Index a, Index b) { return std::pair(points_(a, axis), a) < std::pair(points_(b, axis), b); });
    build(first, middle, (axis + 1) % points_.cols());
    build(middle + 1, end, (axis + 1) % points_.cols());
  }

  void search(const RowVector<double>& x, std::size_t count, Index skipped, Index first, Index end, Index axis,
              Neighbours& nearest) const {
    if (first >= end) return;
    const Index middle = (first + end) / 2;
    const Index point = order_[middle];
    const double gap = x[axis] - points_(point, axis);
    const Index next = (axis + 1) % points_.cols();
    search(x, count, skipped, gap < 0 ? first : middle + 1, gap < 0 ? middle : end, next, nearest);
    if (nearest.size() == count && gap * gap >= nearest.front().first) return;
    if (point != skipped) {
      nearest.emplace_back(squared_distance(view(points_).row(point), x.data()), point);
      std::push_heap(nearest.begin(), nearest.end());
    }
    if (nearest.size() > count) {
      std::pop_heap(nearest.begin(), nearest.end());
      nearest.pop_back();
    }
    search(x, count, skipped, gap < 0 ? middle + 1 : first, gap < 0 ? end : middle, next, nearest);
  }

  Matrix<double> points_;
  RowVector<double> low_, scale_;
  std::vector<Index> order_;
};

}  // namespace oplearn

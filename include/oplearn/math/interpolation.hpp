// From values at known points, on a grid or scattered, to values and gradients anywhere.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "oplearn/core/grid.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/math/dense.hpp"
#include "oplearn/math/scattered_stencil.hpp"

namespace oplearn {

/// On a grid it multiplies one local polynomial per axis, and continues linearly outside. It takes one degree per
/// coordinate; among scattered points they are all the same.
class Interpolator {
 public:
  /// One point a row, in any order.
  explicit Interpolator(const Matrix<double>& points) : dimensions_(points.cols()) {
    auto axes = find_grid(points);
    if (!axes) {  // perhaps a shuffled grid
      order_.resize(points.rows());
      std::iota(order_.begin(), order_.end(), Index{0});
      const View<const double> all = view(points);
      std::sort(order_.begin(), order_.end(), [&](Index a, Index b) {
        return std::lexicographical_compare(all.row(a), all.row(a + 1), all.row(b), all.row(b + 1));
      });
      axes = find_grid(rows_of(points, order_));
    }
    if (axes) {
      axes_ = std::move(*axes);
    } else {
      scattered_.emplace(points);
    }
  }

  /// Refuses degrees that `choose_degrees` could not have given.
  void check(const Shape& degrees) const {
    require(std::ssize(degrees) == dimensions_, "there must be one interpolation degree per coordinate");
    for (Index a = 0; a < dimensions_; ++a) require_range("an interpolation degree", degrees[a], 0, degree_limit(a));
  }

  void stencil(const double* query, const Shape& degrees, Stencil& result) const {
    if (scattered_) return scattered_->stencil(query, degrees[0], -1, result);
    const Index width = 1 + dimensions_;
    result.points.assign(1, 0);
    result.weights.assign(width, 1);
    for (Index a = 0; a < dimensions_; ++a) {
      const AxisStencil axis = axis_stencil(axes_[a].values, query[a], degrees[a], -1);
      const Index before = std::ssize(result.points);
      result.points.resize(before * (degrees[a] + 1));
      result.weights.resize(result.points.size() * width);
      for (Index n = degrees[a]; n >= 0; --n) {
        for (Index i = 0; i < before; ++i) {
          result.points[n * before + i] = result.points[i] + axis.nodes[n] * axes_[a].stride;
          for (Index w = 0; w < width; ++w) {
            result.weights[(n * before + i) * width + w] =
                result.weights[i * width + w] * (w == a + 1 ? axis.slopes[n] : axis.weights[n]);
          }
        }
      }
    }
    for (Index& point : result.points) point = row_at(point);
  }

  /// The degrees that best predict some known points from the others: high for smooth functions, low for rough ones.
  /// `values` holds sample functions, one a row, with `channels` values at each of the `points`.
  /// Among scattered points, where a higher degree costs much time, a relative error of `enough` ends the search.
  Shape choose_degrees(const Matrix<double>& points, View<const double> values, Index channels,
                       double enough = 0) const {
    const double share = std::min(1.0, trial_limit / static_cast<double>(points.rows()));
    double squares = 0;
    for (Index i = 0; scattered_ && i < values.rows; ++i) squares += dot(values.row(i), values.row(i), values.cols);
    const double goal = scattered_ ? enough * enough * share * squares : -1;
    Shape degrees(dimensions_);
    Stencil others;
    for (Index a = 0; a < (scattered_ ? 1 : dimensions_); ++a) {
      degrees[a] = std::min<Index>(1, degree_limit(a));
      double least = infinity<>;
      // On a grid an odd degree has as many points on each side, and one point must be left to predict.
      const Index highest = scattered_ ? degree_limit(a) : std::min(degree_limit(a), std::ssize(axes_[a].values) - 2);
      for (Index degree = 1; degree <= highest && least > goal; degree += scattered_ ? 1 : 2) {
        Random random(0);
        double error = 0;
        for (Index trial = 0; trial < std::min(points.rows(), trial_limit); ++trial) {
          const Index place = points.rows() <= trial_limit ? trial : random.below(points.rows());
          const Index point = leave_out(points, place, a, degree, others);
          error += others.points.empty() ? 0 : squared_error(others, point, values, channels);
        }
        if (!(error < 0.9 * least)) continue;
        least = error;
        degrees[a] = degree;
      }
    }
    return scattered_ ? Shape(dimensions_, degrees[0]) : degrees;
  }

 private:
  static constexpr Index trial_limit = 200;
  static constexpr Index node_limit = 8;

  struct AxisStencil {
    std::array<Index, node_limit> nodes;
    std::array<double, node_limit> weights, slopes;
  };

  Index row_at(Index place) const { return order_.empty() ? place : order_[place]; }

  Index degree_limit(Index axis) const {
    if (scattered_) return scattered_->degree_limit();
    const Index nodes = dimensions_ <= 3 ? node_limit : dimensions_ <= 5 ? 4 : 2;
    return std::min(nodes, std::ssize(axes_[axis].values)) - 1;
  }

  /// Lagrange's polynomial through the values around x, without the one at `skipped` if that is not -1.
  static AxisStencil axis_stencil(const std::vector<double>& values, double x, Index degree, Index skipped) {
    const bool rises = values.front() < values.back();
    const double inside =
        std::clamp(x, std::min(values.front(), values.back()), std::max(values.front(), values.back()));
    const Index after =
        std::partition_point(values.begin(), values.end(), [&](double v) { return rises ? v < inside : v > inside; }) -
        values.begin();
    const Index first =
        std::clamp<Index>(after - (degree + 1) / 2, 0, std::ssize(values) - degree - (skipped < 0 ? 1 : 2));
    AxisStencil axis{};
    for (Index n = 0; n <= degree; ++n) axis.nodes[n] = first + n + (skipped >= 0 && first + n >= skipped ? 1 : 0);
    const double unit = degree > 0 ? 1 / (values[axis.nodes[degree]] - values[axis.nodes[0]]) : 0;
    for (Index n = 0; n <= degree; ++n) {
      double value = 1, slope = 0, divisor = 1;
      for (Index m = 0; m <= degree; ++m) {
        if (m == n) continue;
        const double factor = (inside - values[axis.nodes[m]]) * unit;
        slope = slope * factor + value * unit;
        value *= factor;
        divisor *= (values[axis.nodes[n]] - values[axis.nodes[m]]) * unit;
      }
      axis.weights[n] = (value + slope * (x - inside)) / divisor;
      axis.slopes[n] = slope / divisor;
    }
    return axis;
  }

  /// The point at `place`, and its stencil without itself: along one axis on a grid, and empty at that axis's ends.
  Index leave_out(const Matrix<double>& points, Index place, Index a, Index degree, Stencil& others) const {
    if (scattered_) {
      scattered_->stencil(view(points).row(place), degree, place, others);
      return place;
    }
    const GridAxis& axis = axes_[a];
    const Index node = place / axis.stride % std::ssize(axis.values);
    others.points.clear();
    if (node > 0 && node + 1 < std::ssize(axis.values)) {
      const AxisStencil line = axis_stencil(axis.values, axis.values[node], degree, node);
      others.weights.resize((degree + 1) * (1 + dimensions_));
      for (Index n = 0; n <= degree; ++n) {
        others.points.push_back(row_at(place + (line.nodes[n] - node) * axis.stride));
        others.weights[n * (1 + dimensions_)] = line.weights[n];
      }
    }
    return row_at(place);
  }

  double squared_error(const Stencil& others, Index point, View<const double> values, Index channels) const {
    double sum = 0;
    for (Index row = 0; row < values.rows; ++row) {
      for (Index c = 0; c < channels; ++c) {
        double error = values(row, point * channels + c);
        for (Index i = 0; i < std::ssize(others.points); ++i) {
          error -= others.weights[i * (1 + dimensions_)] * values(row, others.points[i] * channels + c);
        }
        sum += error * error;
      }
    }
    return sum;
  }

  Index dimensions_;
  std::vector<GridAxis> axes_;
  std::vector<Index> order_;  ///< the row of each place on the grid; empty if they are the same
  std::optional<ScatteredPoints> scattered_;
};

}  // namespace oplearn

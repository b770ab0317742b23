// Points that form a grid. Values on a grid are stored with the last axis running fastest.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Points along each axis.
using Shape = std::vector<Index>;

/// The most values in one function.
inline constexpr Index function_size_limit = Index{1} << 30;
inline constexpr Index grid_axis_limit = 32;

/// The product of the sizes, which must be positive and within the limit.
inline Index point_count(const Shape& shape) {
  require_range("the number of axes", std::ssize(shape), 0, grid_axis_limit);
  Index count = 1;
  for (const Index size : shape) {
    if (size < 1 || size > function_size_limit / count) {
      fail("a function of ", join(shape, " x "), " values is empty or exceeds the limit of ", function_size_limit);
    }
    count *= size;
  }
  return count;
}

/// Every combination of the axes' values, one point a row.
template <class Scalar = double>
Matrix<Scalar> grid_points(const std::vector<Vector<double>>& axes) {
  Shape shape;
  for (const auto& axis : axes) shape.push_back(axis.size());
  Matrix<Scalar> points(point_count(shape), std::ssize(axes));
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index a = points.cols() - 1, rest = i; a >= 0; rest /= shape[a--]) {
      points(i, a) = static_cast<Scalar>(axes[a][rest % shape[a]]);
    }
  }
  return points;
}

/// Evenly spaced points from 0 to 1, both included, along each axis.
template <class Scalar = double>
Matrix<Scalar> unit_grid(const Shape& shape) {
  point_count(shape);
  std::vector<Vector<double>> axes;
  for (const Index size : shape) axes.emplace_back(Vector<double>::LinSpaced(size, 0, size > 1 ? 1 : 0));
  return grid_points<Scalar>(axes);
}

/// The values that one coordinate takes on a grid. They rise or fall, and need not be evenly spaced.
struct GridAxis {
  std::vector<double> values;
  Index stride = 1;  ///< rows from one value to the next
};

/// The coordinates of the axes, slowest first. There are so few that inserting serves, and std::sort is slow to
/// compile.
inline std::vector<Index> nesting_of(const std::vector<GridAxis>& axes) {
  std::vector<Index> order(axes.size());
  for (Index a = 0; a < std::ssize(axes); ++a) {
    Index place = a;
    for (; place > 0 && axes[order[place - 1]].stride < axes[a].stride; --place) order[place] = order[place - 1];
    order[place] = a;
  }
  return order;
}

/// One axis per coordinate if the rows of `points` run through a grid, with the axes nested in any order.
template <class Scalar>
std::optional<std::vector<GridAxis>> find_grid(const Matrix<Scalar>& points) {
  const Index count = points.rows();
  if (count == 0) return std::nullopt;
  std::vector<GridAxis> axes(points.cols());
  for (Index a = 0; a < points.cols(); ++a) {
    auto& [values, stride] = axes[a];
    while (stride < count && points(stride, a) == points(0, a)) ++stride;
    for (Index i = 0; i < count && (i == 0 || points(i, a) != points(0, a)); i += stride)
      values.push_back(points(i, a));
    const bool rises = std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
    if (!rises && std::adjacent_find(values.begin(), values.end(), std::less_equal()) != values.end()) return {};
    for (Index i = 0; i < count; ++i) {
      if (points(i, a) != values[i / stride % std::ssize(values)]) return std::nullopt;
    }
  }
  Index span = count;  // of one run through the next axis
  for (const Index a : nesting_of(axes)) {
    if (axes[a].values.size() == 1) continue;
    if (axes[a].stride * std::ssize(axes[a].values) != span) return std::nullopt;
    span = axes[a].stride;
  }
  if (span != 1) return std::nullopt;
  return axes;
}

/// The shape of the grid that the rows of `points` run through, slowest axis first; empty if they are scattered.
template <class Scalar>
Shape grid_shape(const Matrix<Scalar>& points) {
  const auto axes = find_grid(points);
  if (!axes) return {};
  Shape shape = nesting_of(*axes);
  for (Index& entry : shape) entry = std::ssize((*axes)[entry].values);
  return shape;
}

}  // namespace oplearn

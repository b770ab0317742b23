#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn {

/// Nelder and Mead's search for a minimum without derivatives, from a simplex with the given step along each axis.
/// It ends after about `evaluations` calls, or when the corners' costs are within `tolerance` of each other.
inline Vector<double> simplex_search(const std::function<double(const Vector<double>&)>& cost,
                                     const Vector<double>& start, const Vector<double>& steps, Index evaluations,
                                     double tolerance) {
  struct Corner {
    Vector<double> point;
    double cost;
  };
  const auto corner = [&](const Vector<double>& point) {
    --evaluations;
    return Corner{point, cost(point)};
  };
  const auto between = [&](const Vector<double>& from, const Vector<double>& to, double fraction) {
    return corner(from + fraction * (to - from));
  };
  const Index n = start.size();
  std::vector<Corner> corners{corner(start)};
  for (Index axis = 0; axis < n; ++axis) {
    Vector<double> point = start;
    point[axis] += steps[axis];
    corners.push_back(corner(point));
  }
  while (true) {
    for (auto next = corners.begin(); next != corners.end(); ++next) {  // insertion sort, which keeps ties in order
      const auto cheaper = [](const Corner& a, const Corner& b) { return a.cost < b.cost; };
      std::rotate(std::upper_bound(corners.begin(), next, *next, cheaper), next, next + 1);
    }
    Corner& worst = corners.back();
    if (evaluations <= 0 || !(worst.cost - corners[0].cost > tolerance)) return corners[0].point;
    Vector<double> middle = Vector<double>::Zero(n);
    for (Index i = 0; i < n; ++i) middle += corners[i].point / static_cast<double>(n);
    const Corner reflected = between(middle, worst.point, -1);
    if (reflected.cost < corners[0].cost) {
      const Corner expanded = between(middle, worst.point, -2);
      worst = expanded.cost < reflected.cost ? expanded : reflected;
    } else if (reflected.cost < corners[n - 1].cost) {
      worst = reflected;
    } else if (const Corner inner = between(middle, worst.point, reflected.cost < worst.cost ? -0.5 : 0.5);
               inner.cost < std::min(worst.cost, reflected.cost)) {
      worst = inner;
    } else {
      for (Index i = 1; i <= n; ++i) corners[i] = between(corners[0].point, corners[i].point, 0.5);
    }
  }
}

}  // namespace oplearn

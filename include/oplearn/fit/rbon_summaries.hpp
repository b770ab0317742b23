// Small stand-ins for a data set, which both ways of fitting an RBON use.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/fit/function_weights.hpp"
#include "oplearn/models/rbon_branch.hpp"

namespace oplearn::detail {

/// The scaled outputs of some functions, with their columns given random signs and summed into a few. That keeps the
/// norm of any combination of functions to about 10%, so a search can measure its errors on the sketch.
/// With `complex`, pairs of columns stay real and imaginary parts.
template <class Scalar>
Matrix<double> sketch_outputs(const OperatorDataset<Scalar>& data, const std::vector<Index>& functions,
                              const RowVector<double>& scales, bool complex) {
  constexpr Index width = 64;
  const Index size = data.outputs.cols();
  Random random(0);
  RowVector<double> signs(size);
  for (Index i = 0; i < size; ++i) {
    signs[i] = complex && i % 2 == 1 ? signs[i - 1] : (random.below(2) == 0 ? 1 : -1) * scales[i % scales.size()];
  }
  Matrix<double> sketch = Matrix<double>::Zero(std::ssize(functions), std::min(width, size));
  parallel_blocks(sketch.rows(), 16, [&](Index first, Index count) {
    RowVector<double> row;
    for (Index j = first; j < first + count; ++j) {
      row = data.outputs.row(functions[j]).template cast<double>().cwiseProduct(signs);
      for (Index i = 0; i < size; i += width) {
        sketch.row(j).head(std::min(width, size - i)) += row.segment(i, std::min(width, size - i));
      }
    }
  });
  return sketch;
}

/// A sketch of `width` columns that keeps the norms of all combinations of the rows at once, to within a small factor,
/// if they have a rank of up to a quarter of that. Each scaled value goes to four random columns with random signs.
template <class Scalar>
void spread_sketch(ConstView<Scalar> rows, const RowVector<double>& scales, View<double> sketch) {
  constexpr Index copies = 4;
  const Index width = sketch.cols;
  Random random(0);
  Matrix<double> signs(copies, rows.cols);
  for (Index i = 0; i < signs.size(); ++i)
    signs.data()[i] = (random.below(2) == 0 ? 0.5 : -0.5) * scales[i % scales.size()];
  parallel_blocks(rows.rows, 16, [&](Index first, Index count) {
    Matrix<double> scratch;
    for (Index j = first; j < first + count; ++j) {
      const auto row = flat(in_double(rows.middle_rows(j, 1), scratch));
      Random places(1);
      RowVector<double> sums = RowVector<double>::Zero(2 * width);  // the second half wraps around
      for (Index i = 0; i < rows.cols; i += width) {
        const Index size = std::min(width, rows.cols - i);
        for (Index copy = 0; copy < copies; ++copy) {
          flat(View<double>{&sums[places.below(width)], 1, size}) +=
              row.segment(i, size) * flat(View<double>{&signs(copy, i), 1, size});
        }
      }
      for (Index k = 0; k < width; ++k) sketch(j, k) = sums[k] + sums[width + k];
    }
  });
}

/// See `Landmarks::reach`; 0 if every point is on its only landmark. `points` holds one a row.
inline double landmark_reach(const Matrix<double>& landmarks, const Matrix<double>& points) {
  std::vector<double> nearest(points.rows());
  parallel_blocks(points.rows(), 64, [&](Index first, Index count) {
    Matrix<double> distances(count, landmarks.cols());
    squared_distances(view(points).middle_rows(first, count), view(landmarks), view(distances));
    for (Index j = 0; j < count; ++j) {
      double least = infinity<>;
      for (const double distance : distances.row(j)) least = distance > 0 ? std::min(least, distance) : least;
      nearest[first + j] = least;
    }
  });
  std::erase(nearest, infinity<>);
  if (nearest.empty()) return 0;
  const auto rank = nearest.begin() + std::ssize(nearest) * 95 / 100;
  std::nth_element(nearest.begin(), rank, nearest.end());
  return std::sqrt(*rank);
}

/// Up to `count` of the points, one a column, each the furthest from those before it. `points` holds one a row.
inline Matrix<double> farthest_points(const Matrix<double>& points, Index count) {
  const Matrix<double> columns = transpose_of(points);
  RowVector<double> nearest = RowVector<double>::Constant(points.rows(), infinity<>);
  std::vector<Index> chosen;
  for (Index next = 0; std::ssize(chosen) < count && nearest.maxCoeff(&next) > 0;) {
    chosen.push_back(next);
    nearest = nearest.cwiseMin(squared_distances(rows_of(points, {next}), columns).row(0));
  }
  return transpose_of(rows_of(points, chosen));
}

}  // namespace oplearn::detail

#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "oplearn/core/grid.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// Gaussian random fields on `unit_grid(shape)`, one a row, with mean 0 and covariance exp(-r^2 / (2 length^2)).
/// A seed gives the same functions at every resolution.
inline Matrix<double> gaussian_random_fields(Index count, const Shape& shape, double length, std::uint64_t seed = 0) {
  require_range("the correlation length", length, 1e-3, 1e3);
  require_range("the number of fields", count, 1, 8 * function_size_limit / point_count(shape));
  // The covariance is a product over the axes. Along each, white noise is smoothed by Gaussians that stand close
  // enough, and reach far enough past the ends, for their sum to equal the integral to rounding.
  const double spacing = length / 3;
  const Index margin = 14;
  const Index nodes = static_cast<Index>(1 / spacing) + 2 * margin + 2;
  const double height = std::sqrt(spacing / length * std::sqrt(2 / std::numbers::pi));
  std::vector<Matrix<double>> smoothers;
  for (const Index size : shape) {
    const Matrix<double> x = unit_grid({size});
    Matrix<double>& smoother = smoothers.emplace_back(nodes, size);
    for (Index k = 0; k < nodes; ++k) {
      const double node = static_cast<double>(k - margin) * spacing;
      for (Index i = 0; i < size; ++i) smoother(k, i) = height * std::exp(-std::pow((x(i, 0) - node) / length, 2));
    }
  }

  Matrix<double> fields(count, point_count(shape));
  for (Index j = 0; j < count; ++j) {
    Matrix<double> values = Random(seed, j).normal_matrix(1, point_count(Shape(shape.size(), nodes)));
    for (const Matrix<double>& smoother : smoothers) {  // each product turns the first axis into the last
      Matrix<double> smoothed(values.size() / nodes, smoother.cols());
      multiply(transposed(View<double>{values.data(), nodes, smoothed.rows()}), view(smoother), view(smoothed));
      values.swap(smoothed);
    }
    std::copy_n(values.data(), values.size(), view(fields).row(j));
  }
  return fields;
}

}  // namespace oplearn

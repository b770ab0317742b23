// A string with fixed ends, released from rest: u_tt = u_xx on 0 < x < 1.5 pi.
#pragma once

#include <cmath>
#include <numbers>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/data/operator_dataset.hpp"

namespace oplearn {

inline constexpr double wave_length = 1.5 * std::numbers::pi;

/// The RBON paper's grid of (t, x): 241 times up to 240 by 101 positions.
inline Matrix<double> wave_queries() {
  return grid_points({Vector<double>::LinSpaced(241, 0, 240), Vector<double>::LinSpaced(101, 0, wave_length)});
}

/// From u(0, x) = 2 exp(-(x - L/2)^2) + slope x / L at 101 points to u at the queries (t, x), by d'Alembert's formula.
inline OperatorDataset<double> wave_problem(const Vector<double>& slopes, Matrix<double> queries = wave_queries()) {
  require(queries.cols() == 2, "the queries need two columns, t and x");
  constexpr double length = wave_length;
  // The initial state is bump + slope * ramp, and so is the solution.
  const auto parts = [](double x) { return Eigen::Vector2d(2 * std::exp(-std::pow(x - length / 2, 2)), x / length); };
  const auto odd_extension = [&](double s) -> Eigen::Vector2d {
    s = std::remainder(s, 2 * length);
    return parts(std::abs(s)) * (s == 0 ? 0 : std::copysign(1.0, s));
  };
  Matrix<double> states(2, 101);
  for (Index i = 0; i < states.cols(); ++i) states.col(i) = parts(length * static_cast<double>(i) / 100);
  Matrix<double> solutions = Matrix<double>::Zero(2, queries.rows());
  for (Index i = 0; i < queries.rows(); ++i) {
    const double t = queries(i, 0);
    const double x = queries(i, 1);
    if (x > 0 && x < length) solutions.col(i) = (odd_extension(x - t) + odd_extension(x + t)) / 2;
  }
  const auto combine = [&](const Matrix<double>& pair) {
    Matrix<double> rows = large_matrix<double>(slopes.size(), pair.cols());
    for (Index j = 0; j < slopes.size(); ++j) rows.row(j) = pair.row(0) + slopes[j] * pair.row(1);
    return rows;
  };
  return {combine(states), std::move(queries), combine(solutions)};
}

}  // namespace oplearn

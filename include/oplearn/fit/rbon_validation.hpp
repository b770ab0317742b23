// The leave-one-out errors of the default RBON's candidates, which ridge regression gives in closed form.
#pragma once

#include <cmath>
#include <vector>

#include "oplearn/math/pivoted_cholesky.hpp"
#include "oplearn/models/rbon_branch.hpp"

namespace oplearn::detail {

/// Some of the training functions, one a row, in random order.
struct SearchData {
  Matrix<double> coordinates;  ///< z, with a mean squared norm of about 1
  Matrix<double> targets;      ///< the sketched outputs
  RowVector<double> weights;

  Index size() const { return targets.rows(); }
  SearchData head(Index count) const {
    return {coordinates.topRows(count), targets.topRows(count), weights.head(count)};
  }
};

struct RbonSettings {
  double width = 0;  ///< 0 for no Gaussians
  double ridge = 1;
  double linear_ridge = 1;
  RowVector<double> metric;  ///< the factor on each coordinate in the Gaussians' distances
  RowVector<double> errors;  ///< relative, of each function when it is left out

  double error() const { return errors.size() > 0 ? errors.mean() : infinity<>; }

  /// Whether, on the last functions that both have errors for, this has at most `share` of the other's error and
  /// gains more than two standard errors of the difference, or one if it halves the error. The best of many
  /// candidates gains a little by chance alone.
  bool clearly_beats(const RbonSettings& other, double share = 1) const {
    const Index common = std::min(errors.size(), other.errors.size());
    if (common < 2) return false;
    const RowVector<double> gains = other.errors.tail(common) - errors.tail(common);
    const auto count = static_cast<double>(common);
    const double standard_error = std::sqrt((gains.array() - gains.mean()).square().sum() / (count * (count - 1)));
    const double ratio = errors.tail(common).sum() / other.errors.tail(common).sum();
    return ratio <= share && gains.mean() > (ratio < 0.5 ? 1 : 2) * standard_error;
  }
};

inline Matrix<double> gaussians_of(Matrix<double> squared_distances, double width) {
  parallel_blocks(squared_distances.size(), 1 << 13, [&](Index first, Index count) {
    auto values = flat(View<double>{squared_distances.data() + first, 1, count});
    values *= -0.5 / (width * width);
    Gaussians::exponentiate(values);
  });
  return squared_distances;
}

/// Adds centres from the rows of `points` until the Gaussians of all others are nearly combinations of theirs.
/// The factor's columns are the orthonormalised Gaussians at the points, beginning with those that are `known`.
inline PivotedCholesky pick_centres(const Matrix<double>& points, double width, double tolerance, Index limit,
                                    Matrix<double> known) {
  const auto kernel = [&](const std::vector<Index>& rows, const std::vector<Index>& columns) {
    return gaussians_of(squared_distances(rows_of(points, rows), transpose_of(rows_of(points, columns))), width);
  };
  return {std::move(known), kernel, std::max(tolerance, 1e-14), limit};
}

/// Walks down the ridges, and takes a smaller one only where it gains.
inline RbonSettings best_linear_settings(const SearchData& data) {
  const RowVector<double> deviations = column_sizes(data.coordinates);
  const Index count = data.size();
  Matrix<double> features = padded(data.coordinates, count, data.coordinates.cols() + 1);
  features.rightCols(1).setOnes();
  Matrix<double> targets = data.targets;
  for (Index j = 0; j < count; ++j) {
    features.row(j) *= data.weights[j];
    targets.row(j) *= data.weights[j];
  }
  const Matrix<double> gram = gram_matrix(features);
  const Matrix<double> columns = transpose_of(features);
  const double weakest = deviations.size() > 0 ? std::pow(deviations.minCoeff(), 2) : 1;
  RbonSettings best;
  RbonSettings trial{.linear_ridge = 100 * static_cast<double>(count),
                     .metric = RowVector<double>::Ones(deviations.size()),
                     .errors = RowVector<double>::Zero(count)};
  for (bool last = false; !last; trial.linear_ridge /= trial.linear_ridge < 1e-8 ? 100 : 4) {
    last = trial.linear_ridge < std::max(1e-3 * weakest, 1e-32);
    if (last) trial.linear_ridge *= 1e-13;  // as good as none, so that linear operators come out exact
    Matrix<double> system = gram;
    for (Index k = 0; k + 1 < system.rows(); ++k) system(k, k) += trial.linear_ridge;
    Matrix<double> orthonormal = columns;
    solve_transposed(view(cholesky(std::move(system))), view(orthonormal));
    const Matrix<double> residuals =
        targets - transposed_product(view(orthonormal), view(product(orthonormal, targets)));
    const RowVector<double> leverages = column_sums(orthonormal.cwiseAbs2());
    for (Index j = 0; j < count; ++j) {
      // Where the fit interpolates, the quotient is 0 / 0, and its limit is the value at the ridge before.
      if (1 - leverages[j] > 1e-7) trial.errors[j] = residuals.row(j).norm() / (1 - leverages[j]);
    }
    if (trial.error() < 0.995 * best.error()) best = trial;
  }
  return best;
}

/// Kernel ridge regression with a free constant. Its members are empty if rounding spoils it.
/// With A = kernel + ridge / weight^2 and P = inverse(A) less its part along the constant, the coefficients are P y,
/// and function j's residual when it is left out is (P y)_j / P_jj.
struct KernelRegression {
  Matrix<double> coefficients;
  RowVector<double> errors;

  KernelRegression(Matrix<double> kernel, double ridge, const SearchData& data) {
    const Index count = data.size();
    const Index width = data.targets.cols();
    for (Index j = 0; j < count; ++j) kernel(j, j) += ridge / (data.weights[j] * data.weights[j]);
    const Matrix<double> upper = cholesky(std::move(kernel));
    if (!(upper.diagonal().minCoeff() > 0)) return;
    const Matrix<double> inverse = inverse_transposed(upper);
    Matrix<double> sides = padded(data.targets, count, width + 1);
    for (Index j = 0; j < count; ++j) sides.row(j).head(width) -= data.targets.row(0);
    sides.rightCols(1).setOnes();
    Matrix<double> solved = transposed_product(view(inverse), view(product(inverse, sides)));
    const RowVector<double> sums = column_sums(solved);
    RowVector<double> diagonal = RowVector<double>::Zero(count);
    for (Index j = 0; j < count; ++j) diagonal += inverse.row(j).cwiseAbs2();
    RowVector<double> relative(count);
    for (Index j = 0; j < count; ++j) {
      const double share = solved(j, width) / sums[width];
      diagonal[j] -= share * solved(j, width);
      solved.row(j) -= share * sums;
      relative[j] = data.weights[j] * solved.row(j).norm() / diagonal[j];
    }
    if (!(diagonal.minCoeff() > 0) || !std::isfinite(relative.sum())) return;
    coefficients = solved.leftCols(width);
    errors = std::move(relative);
  }
};

}  // namespace oplearn::detail

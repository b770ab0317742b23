// Weighted ridge regression with a free constant, whose ridge has the least leave-one-out error.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/math/cholesky.hpp"

namespace oplearn {

struct RidgeFit {
  Matrix<double> solution;  ///< (features + 1) x targets; the last row is the constant
  /// For each probe row, the norm of its weighted residual when it is left out of the fit.
  Vector<double> errors;

  /// The mean over the first `count` probes, or over all for 0.
  double error(Index count = 0) const {
    return count > 0 ? errors.head(std::min(count, errors.size())).mean() : errors.mean();
  }
  /// Of each target at each probe.
  double mean_square() const { return errors.squaredNorm() / static_cast<double>(errors.size() * solution.cols()); }
};

/// Rows are samples, and the first `probes` of them choose the ridge. It is at least `smallest` times the features'
/// sum of squares, so that the solution does not rest on their rounding errors. `outside` may give each row's weighted
/// norm in further targets, which are orthogonal to the features and the constant and so have a solution of zero.
inline RidgeFit ridge_regression(Matrix<double> features, Matrix<double> targets, const Vector<double>& weights,
                                 Index probes, double smallest, const Vector<double>& outside = {}) {
  const Index size = features.cols();
  probes = std::min(probes, features.rows());
  const Matrix<double> shares = weights.cwiseAbs2().transpose() / weights.squaredNorm();
  const auto centre = [&](Matrix<double>& values) {
    Matrix<double> mean = product(shares, values);
    for (Index i = 0; i < values.rows(); ++i) values.row(i) = weights[i] * (values.row(i) - mean.row(0));
    return mean;
  };
  const double uncentred = features.rowwise().squaredNorm().dot(weights.cwiseAbs2());
  const Matrix<double> feature_mean = centre(features);
  const Matrix<double> target_mean = centre(targets);
  const Matrix<double> gram = gram_matrix(features);
  Matrix<double> sides(size, probes + targets.cols());  // the probes' features, and features' targets
  transpose(view(features).middle_rows(0, probes), view(sides).middle_cols(0, probes));
  sides.rightCols(targets.cols()) = transposed_product(view(features), view(targets));

  RidgeFit best;
  Matrix<double> best_factor;
  const double total = std::max({gram.trace(), 1e-12 * uncentred, 1e-200});
  constexpr double step = 20;
  for (double ridge = 10, misses = 0; ridge > smallest / step && misses < 2; ridge /= step) {
    Matrix<double> factor = gram;
    factor.diagonal().array() += std::max(ridge, smallest) * total;
    factor = cholesky(std::move(factor));
    Matrix<double> solved = sides;
    solve_transposed(view(factor), view(solved));
    const View<double> probe_part = view(solved).middle_cols(0, probes);
    const View<double> target_part = view(solved).middle_cols(probes, targets.cols());
    const RowVector<double> leverages = column_sums(probe_part.matrix().cwiseAbs2());
    Vector<double> errors = (targets.topRows(probes) - transposed_product(probe_part, target_part)).rowwise().norm();
    for (Index i = 0; i < probes; ++i) {
      if (outside.size() > 0) errors[i] = std::hypot(errors[i], outside[i]);
      errors[i] /= std::max(1e-12, 1 - leverages[i] - shares(0, i));
    }
    if (best.errors.size() > 0 && !(errors.mean() < best.error())) {
      misses += ridge < 1e-3 ? 1 : 0;  // a strong ridge leaves a plateau
      continue;
    }
    best = {target_part.matrix(), std::move(errors)};
    best_factor = std::move(factor);
    misses = 0;
  }
  solve_upper(view(best_factor), view(best.solution));
  const Matrix<double> constant = target_mean - product(feature_mean, best.solution);
  best.solution.conservativeResize(size + 1, Eigen::NoChange);
  best.solution.row(size) = constant.row(0);
  return best;
}

}  // namespace oplearn

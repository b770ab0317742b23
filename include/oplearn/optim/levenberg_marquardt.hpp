#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/math/cholesky.hpp"
#include "oplearn/optim/objective.hpp"

namespace oplearn {

/// The lesser of parameters and residuals, whose square it stores.
inline constexpr Index levenberg_marquardt_limit = 12000;

/// Damped Gauss-Newton steps: (J'J + (decay + damping) I) step = -(J'r + decay w), with J and r divided by the
/// root of the residual count. With fewer residuals than parameters it solves the dual, on J J'.
template <class Scalar>
class LevenbergMarquardt {
 public:
  LevenbergMarquardt(LeastSquaresObjective<Scalar>& objective, const Vector<Scalar>& start)
      : objective_(objective), size_(start.size()), residuals_(objective.residual_count()) {
    require(std::min(size_, residuals_) <= levenberg_marquardt_limit && (!dual() || size_ * residuals_ <= 1 << 29),
            "Levenberg-Marquardt is limited to ", levenberg_marquardt_limit, " parameters or residuals, and there are ",
            size_, " and ", residuals_, "; use Adam or L-BFGS");
    value_ = objective_.value(start);
  }

  double value() const { return value_; }

  /// Returns false, leaving the parameters alone, if no damping lowers the value.
  bool step(Vector<Scalar>& parameters) {
    linearise(parameters);
    const auto count = static_cast<double>(residuals_);
    const double decay = objective_.weight_decay() * count;
    if (damping_ == 0) damping_ = 1e-2 * gram_.diagonal().head(std::min(size_, residuals_)).maxCoeff();
    const Vector<Scalar> half_gradient = projected_ + static_cast<Scalar>(decay) * parameters;
    // Nielsen's rule: ease off by how well the model predicted the gain, and back off ever faster.
    for (int failures = 0; failures < 12; damping_ *= std::exp2(++failures)) {
      const Vector<Scalar> move = solve(parameters, half_gradient, decay);
      Vector<Scalar> point = parameters + move;
      const double value = objective_.value(point);
      if (!(value < value_)) continue;
      const double predicted = (damping_ * move.squaredNorm() - move.dot(half_gradient)) / count;
      damping_ *= std::clamp(1 - std::pow(2 * (value_ - value) / predicted - 1, 3), 1.0 / 3, 2.0);
      parameters.swap(point);
      value_ = value;
      return true;
    }
    return false;
  }

 private:
  bool dual() const { return residuals_ < size_; }

  void linearise(const Vector<Scalar>& parameters) {
    if (!dual()) {
      gram_.setZero(size_ + 1, size_ + 1);
      objective_.linearise(parameters, [&](View<const Scalar> rows) { add_gram(rows, gram_); });
      projected_ = gram_.col(size_).head(size_);
      return;
    }
    columns_.resize(size_ + 1, residuals_);
    Index filled = 0;
    objective_.linearise(parameters, [&](View<const Scalar> rows) {
      transpose(rows, view(columns_).middle_cols(filled, rows.rows));
      filled += rows.rows;
    });
    gram_.setZero(residuals_, residuals_);
    add_gram(view(columns_).middle_rows(0, size_), gram_);
    projected_ = columns_.topRows(size_).lazyProduct(columns_.row(size_).transpose());
  }

  Vector<Scalar> solve(const Vector<Scalar>& parameters, const Vector<Scalar>& half_gradient, double decay) const {
    const Index order = std::min(size_, residuals_);
    const auto solved = [&](const Vector<Scalar>& right) -> Vector<Scalar> {
      return solve_shifted(gram_.topLeftCorner(order, order).template cast<double>(), decay + damping_,
                           right.template cast<double>())
          .template cast<Scalar>();
    };
    if (!dual()) return solved(-half_gradient);
    // With the shrinkage s = -w decay / (decay + damping): step = s - J' (J J' + (decay + damping) I)^-1 (r + J s).
    const Vector<Scalar> shrinkage = static_cast<Scalar>(-decay / (decay + damping_)) * parameters;
    Vector<Scalar> shifted = columns_.row(size_).transpose();
    multiply_add(View<const Scalar>{shrinkage.data(), 1, size_}, view(columns_).middle_rows(0, size_),
                 View<Scalar>{shifted.data(), 1, residuals_});
    return shrinkage - columns_.topRows(size_).lazyProduct(solved(shifted));
  }

  LeastSquaresObjective<Scalar>& objective_;
  Index size_;
  Index residuals_;
  double value_ = 0;
  double damping_ = 0;
  Matrix<Scalar> gram_;
  Matrix<Scalar> columns_;    ///< [J r]', for the dual
  Vector<Scalar> projected_;  ///< J'r
};

}  // namespace oplearn

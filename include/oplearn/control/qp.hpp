// A dual active-set solver for small dense quadratic programs (Goldfarb and Idnani, 1983).
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "oplearn/control/growing_cholesky.hpp"
#include "oplearn/core/status.hpp"

namespace oplearn {

/// Minimise x' hessian x / 2 + gradient' x, with lower <= rows x <= upper. A row with a softness s > 0 may be
/// violated by v at the cost v^2 / (2 s).
struct Qp {
  Matrix<double> hessian;  ///< positive definite
  Vector<double> gradient;
  Matrix<double> rows;
  Vector<double> lower, upper, softness;

  Qp(Index variables, Index constraints)
      : hessian(Matrix<double>::Zero(variables, variables)),
        gradient(Vector<double>::Zero(variables)),
        rows(Matrix<double>::Zero(constraints, variables)),
        lower(Vector<double>::Constant(constraints, -infinity<>)),
        upper(Vector<double>::Constant(constraints, infinity<>)),
        softness(Vector<double>::Zero(constraints)) {}
};

/// With hessian = U' U and v = U x, the problem is to find the point of a polyhedron that is nearest to the free
/// minimum. Violated rows enter one at a time, and rows whose multiplier falls to zero leave. Only the constructor
/// allocates.
class QpSolver {
 public:
  explicit QpSolver(const Qp& qp)
      : sides(qp.rows.rows()),
        size_(qp.rows.cols()),
        factor_(size_, size_),
        lower_inverse_(size_, size_),
        upper_inverse_(size_, size_),
        normals_(qp.rows.rows(), size_),
        free_(size_),
        point_(size_),
        solution_(size_),
        gram_(qp.rows.rows()),
        active_(qp.rows.rows()),
        multipliers_(qp.rows.rows()),
        column_(qp.rows.rows()),
        shift_(qp.rows.rows()) {}

  /// For each row: 1 at its upper bound, -1 at its lower, or 0. solve() starts from this guess and leaves its result.
  std::vector<int> sides;

  const Vector<double>& solution() const { return solution_; }

  /// False if the Hessian is not positive definite, the hard rows contradict each other or rounding makes the search
  /// circle. The number of steps is bounded by the sizes.
  bool solve(const Qp& qp) {
    if (!change_variables(qp)) return false;
    start_from_guess(qp);
    for (Index budget = 5 * (size_ + normals_.rows());;) {
      place_point();
      const auto [row, side] = most_violated(qp);
      if (side == 0) break;
      if (!enter(qp, row, side, budget)) return false;
    }
    for (Index i = 0; i < size_; ++i) solution_(i) = dot(view(upper_inverse_).row(i), point_.data(), size_);
    return true;
  }

 private:
  static constexpr double tolerance = 1e-9;
  /// A row whose squared distance from the span of the active ones is below this share of its own depends on them.
  static constexpr double dependence = 1e-13;

  const double* normal(Index row) const { return view(normals_).row(row); }
  /// Of the row, beyond the bound on that side, at a point.
  double excess(const Qp& qp, Index row, int side, const Vector<double>& point) const {
    return side * (dot(normal(row), point.data(), size_) - (side > 0 ? qp.upper(row) : qp.lower(row)));
  }

  /// Elimination turns [hessian, identity] into [U, inverse(U')]. Rows go in whole registers, over zeros or values
  /// that are not read again.
  bool change_variables(const Qp& qp) {
    factor_ = qp.hessian;
    lower_inverse_.setIdentity();
    for (Index i = 0; i < size_; ++i) {
      if (!(factor_(i, i) > 0)) return false;
      const double reciprocal = 1 / factor_(i, i);
      const Index first = i - i % 8;
      const Index count = std::min(first + 8, size_);
      for (Index j = i + 1; j < size_; ++j) {
        const double share = -factor_(i, j) * reciprocal;
        add_multiple(share, &factor_(i, first), &factor_(j, first), size_ - first);
        add_multiple(share, &lower_inverse_(i, 0), &lower_inverse_(j, 0), count);
      }
      lower_inverse_.row(i) *= std::sqrt(reciprocal);
      free_(i) = -dot(&lower_inverse_(i, 0), qp.gradient.data(), size_);
    }
    transpose(view(lower_inverse_), view(upper_inverse_));
    multiply(view(qp.rows), view(upper_inverse_), view(normals_));
    return true;
  }

  /// Leaves the row's solved column of the active rows' Gram matrix. Returns its pivot, or 0 if it depends on them.
  double pivot_of(const Qp& qp, Index row, int side) {
    for (Index k = 0; k < gram_.size(); ++k) {
      column_(k) = side * sides[active_[k]] * dot(normal(active_[k]), normal(row), size_);
    }
    gram_.solve_lower(column_.data());
    const double own = dot(normal(row), normal(row), size_);
    const double distance = own - dot(column_.data(), column_.data(), gram_.size());
    const double pivot = std::max(distance, 0.0) + qp.softness(row);
    return pivot > dependence * own ? pivot : 0;
  }

  void activate_row(Index row, int side, double pivot, double multiplier) {
    active_[gram_.size()] = row;
    multipliers_(gram_.size()) = multiplier;
    sides[row] = side;
    gram_.append(column_.data(), pivot);
  }
  void release(Index k) {
    sides[active_[k]] = 0;
    gram_.remove(k);
    for (; k < gram_.size(); ++k) {
      active_[k] = active_[k + 1];
      multipliers_(k) = multipliers_(k + 1);
    }
  }

  /// Keeps the guessed rows that are independent and whose multipliers come out positive.
  void start_from_guess(const Qp& qp) {
    gram_.clear();
    for (Index row = 0; row < normals_.rows(); ++row) {
      const int side = std::exchange(sides[row], 0);
      if (side == 0 || !is_finite(side > 0 ? qp.upper(row) : qp.lower(row))) continue;
      if (const double pivot = pivot_of(qp, row, side); pivot > 0) activate_row(row, side, pivot, 0);
    }
    while (gram_.size() > 0) {
      for (Index k = 0; k < gram_.size(); ++k) multipliers_(k) = excess(qp, active_[k], sides[active_[k]], free_);
      gram_.solve_lower(multipliers_.data());
      gram_.solve_upper(multipliers_.data());
      const double* lowest = std::min_element(multipliers_.data(), multipliers_.data() + gram_.size());
      if (*lowest >= 0) return;
      release(lowest - multipliers_.data());
    }
  }

  void place_point() {
    point_ = free_;
    for (Index k = 0; k < gram_.size(); ++k) {
      add_multiple(-sides[active_[k]] * multipliers_(k), normal(active_[k]), point_.data(), size_);
    }
  }

  /// The row and its side, which is 0 if all rows hold.
  std::pair<Index, int> most_violated(const Qp& qp) const {
    std::pair<Index, int> found{0, 0};
    double worst = tolerance;
    for (Index row = 0; row < normals_.rows(); ++row) {
      if (sides[row] != 0) continue;
      const double value = dot(normal(row), point_.data(), size_);
      const double violation = std::max(value - qp.upper(row), qp.lower(row) - value);
      if (violation <= worst) continue;
      worst = violation;
      found = {row, value > qp.upper(row) ? 1 : -1};
    }
    return found;
  }

  /// Raises the row's multiplier until the row holds, while the active rows keep holding or leave.
  bool enter(const Qp& qp, Index row, int side, Index& budget) {
    double violation = excess(qp, row, side, point_);
    for (double multiplier = 0; budget-- > 0;) {
      const double pivot = pivot_of(qp, row, side);
      std::copy_n(column_.data(), gram_.size(), shift_.data());
      gram_.solve_upper(shift_.data());
      double step = pivot > 0 ? violation / pivot : std::numeric_limits<double>::max();
      Index leaving = -1;
      for (Index k = 0; k < gram_.size(); ++k) {
        if (shift_(k) > 0 && multipliers_(k) / shift_(k) < step) step = multipliers_(leaving = k) / shift_(k);
      }
      if (leaving < 0 && pivot == 0) return false;
      add_multiple(-step, shift_.data(), multipliers_.data(), gram_.size());
      multiplier += step;
      violation -= step * pivot;
      if (leaving < 0) {
        activate_row(row, side, pivot, multiplier);
        return true;
      }
      release(leaving);
    }
    return false;
  }

  Index size_;
  Matrix<double> factor_, lower_inverse_, upper_inverse_;
  Matrix<double> normals_;  ///< the rows, acting on v
  Vector<double> free_, point_, solution_;
  GrowingCholesky gram_;  ///< of the active rows, each signed by its side, plus their softness
  std::vector<Index> active_;
  Vector<double> multipliers_, column_, shift_;
};

}  // namespace oplearn

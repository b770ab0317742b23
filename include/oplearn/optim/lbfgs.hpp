#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <vector>

#include "oplearn/optim/objective.hpp"

namespace oplearn {

/// Limited-memory BFGS with a Wolfe line search. No test in it is absolute, so it works at any scale of the value.
template <class Scalar>
class Lbfgs {
 public:
  Lbfgs(Objective<Scalar>& objective, const Vector<Scalar>& start, Index memory = 30)
      : objective_(objective), memory_(memory), gradient_(start.size()), trial_gradient_(start.size()) {
    value_ = objective_.value_and_gradient(start, gradient_);
  }

  double value() const { return value_; }

  /// Returns false, leaving the parameters alone, if not even the steepest descent lowers the value.
  bool step(Vector<Scalar>& parameters) {
    if (search(parameters, direction())) return true;
    if (pairs_.empty()) return false;
    pairs_.clear();
    return search(parameters, direction());
  }

 private:
  struct Pair {
    Vector<Scalar> move;
    Vector<Scalar> change;  ///< of the gradient
    Scalar curvature;       ///< move . change
  };

  /// Nocedal's two loops. The first direction is as long as it takes a linear model to lose the whole value.
  Vector<Scalar> direction() const {
    if (pairs_.empty()) {
      const double norm = gradient_.template cast<double>().norm();
      const double length = value_ == 0 ? 1 : std::min(1.0, std::abs(value_) / norm);
      return (gradient_.template cast<double>() * (-length / norm)).template cast<Scalar>();
    }
    Vector<Scalar> result = -gradient_;
    std::vector<Scalar> shares(pairs_.size());
    for (auto i = pairs_.size(); i-- > 0;) {
      shares[i] = pairs_[i].move.dot(result) / pairs_[i].curvature;
      result -= shares[i] * pairs_[i].change;
    }
    result *= pairs_.back().curvature / pairs_.back().change.squaredNorm();
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      result += (shares[i] - pairs_[i].change.dot(result) / pairs_[i].curvature) * pairs_[i].move;
    }
    return result;
  }

  /// Brackets a length that lowers the value enough and flattens the slope.
  bool search(Vector<Scalar>& parameters, const Vector<Scalar>& along) {
    const double slope = gradient_.dot(along);
    if (!(slope < 0)) return false;
    constexpr int trials = 30;
    double low = 0;
    double high = infinity<>;
    double length = 1;
    for (int trial = 0; trial <= trials; ++trial) {
      Vector<Scalar> point = parameters + static_cast<Scalar>(length) * along;
      const double value = objective_.value_and_gradient(point, trial_gradient_);
      if (!(value < value_ && value <= value_ + 1e-4 * length * slope)) {
        high = length;
      } else if (trial < trials && trial_gradient_.dot(along) < 0.9 * slope) {
        low = length;
      } else {
        remember(point - parameters, trial_gradient_ - gradient_);
        parameters.swap(point);
        gradient_.swap(trial_gradient_);
        value_ = value;
        return true;
      }
      length = std::isinf(high) ? 4 * length : low + (high - low) * (low > 0 ? 0.5 : 0.3);
      if (trial == trials - 1) length = low;  // settle for a lower value alone
    }
    return false;
  }

  void remember(Vector<Scalar> move, Vector<Scalar> change) {
    const Scalar curvature = move.dot(change);
    if (!(curvature > 0)) return;
    if (std::ssize(pairs_) == memory_) pairs_.pop_front();
    pairs_.push_back({std::move(move), std::move(change), curvature});
  }

  Objective<Scalar>& objective_;
  Index memory_;
  double value_ = 0;
  Vector<Scalar> gradient_;
  Vector<Scalar> trial_gradient_;
  std::deque<Pair> pairs_;
};

}  // namespace oplearn

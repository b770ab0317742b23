#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "oplearn/control/mpc_problem.hpp"
#include "oplearn/control/qp.hpp"

namespace oplearn {

/// The cost and limits of a plan (moves x manipulated inputs), and the quadratic program for a change of it.
///
/// The program's variables are changes as shares of each input's range. Its rows are the bounds, the rate limits
/// from the second move on, and the outputs' bands, each in the order of time.
class PlanCost {
 public:
  explicit PlanCost(MpcProblem checked)
      : problem(std::move(checked)),
        previous(std::ssize(problem.inputs)),
        width_(previous.size()),
        variables_(problem.moves * width_),
        weighted_(problem.schedule.reference.size(), variables_) {
    for (Index j = 0; j < width_; ++j) {
      previous(j) = problem.inputs[j].initial;
      if (is_finite(problem.inputs[j].rate)) limited_.push_back(j);
    }
    first_band_ = variables_ + (problem.moves - 1) * std::ssize(limited_);
  }

  MpcProblem problem;
  Vector<double> previous;  ///< the inputs of the sample before

  double range(Index input) const { return problem.inputs[input].upper - problem.inputs[input].lower; }
  Index move_at(Index step) const { return std::min(step, problem.moves - 1); }

  /// Brings each move within its limits, in the order of time. The bounds come first where the two conflict, which
  /// they do only if the previous input was outside them.
  void make_feasible(Matrix<double>& plan) const {
    for (Index i = 0; i < variables_; ++i) {
      const auto [lower, upper] = limits(i % width_, before(plan, i));
      plan(i) = std::clamp(plan(i), lower, upper);
    }
  }

  struct Value {
    double cost = 0;
    double magnitude = 0;  ///< the same with every term positive, for relative tolerances
  };
  /// `outputs` are the controlled ones at steps 1..H.
  Value evaluate(const Matrix<double>& plan, const Matrix<double>& outputs) const {
    const MpcSchedule& schedule = problem.schedule;
    double squares = 0;
    Value priced;
    for (Index step = 0; step < outputs.rows(); ++step) {
      for (Index j = 0; j < outputs.cols(); ++j) {
        const double y = outputs(step, j);
        const double miss = tracking_error(y, schedule.reference(step, j));
        const double outside = y - std::clamp(y, schedule.lower(step, j), schedule.upper(step, j));
        squares += problem.outputs[j].tracking * miss * miss + problem.outputs[j].violation * outside * outside;
      }
      for (Index j = 0; j < width_; ++j) {
        const Manipulated& input = problem.inputs[j];
        const double u = plan(move_at(step), j);
        const double change = step < problem.moves ? u - before(plan, step * width_ + j) : 0;
        squares += input.effort * (u - input.rest) * (u - input.rest) + input.move * change * change;
        priced.cost += schedule.price(step, j) * u;
        priced.magnitude += std::abs(schedule.price(step, j)) * (u - input.lower);
      }
    }
    return {squares + priced.cost, squares + priced.magnitude};
  }

  /// With the rows that never change.
  Qp program() const {
    Qp qp(variables_, first_band_ + weighted_.rows());
    for (Index i = 0; i < variables_; ++i) qp.rows(i, i) = 1;
    each_rate_row([&](Index row, Index i) {
      qp.rows(row, i) = 1;
      qp.rows(row, i - width_) = -1;
    });
    return qp;
  }

  /// The program's rows that are to hold d outputs / d variables.
  View<double> sensitivities(Qp& qp) const { return view(qp.rows).middle_rows(first_band_, weighted_.rows()); }

  /// Completes the program around a plan, once its sensitivities are written. The model's own curvature is left out.
  void linearise(const Matrix<double>& plan, const Matrix<double>& outputs, Qp& qp) {
    const MpcSchedule& schedule = problem.schedule;
    const View<double> slopes = sensitivities(qp);
    qp.gradient.setZero();
    weighted_.setZero();
    for (Index i = 0; i < outputs.size(); ++i) {
      const Controlled& output = problem.outputs[i % outputs.cols()];
      qp.lower(first_band_ + i) = schedule.lower(i) - outputs(i);
      qp.upper(first_band_ + i) = schedule.upper(i) - outputs(i);
      qp.softness(first_band_ + i) = 0.5 / output.violation;
      if (!is_finite(schedule.reference(i))) continue;
      add_multiple(2 * output.tracking, slopes.row(i), &weighted_(i, 0), variables_);
      add_multiple(outputs(i) - schedule.reference(i), &weighted_(i, 0), qp.gradient.data(), variables_);
    }
    multiply(transposed(slopes), view(weighted_), view(qp.hessian));
    add_input_costs(plan, qp);
    set_input_limits(plan, qp);
  }

  /// Moves a plan and its active rows on by one sample.
  void advance(Matrix<double>& plan, std::vector<int>& sides) const {
    const auto shift = [](auto first, auto end, Index step) {
      if (first != end) std::copy(first + step, end, first);
    };
    shift(plan.data(), plan.data() + variables_, width_);
    shift(sides.begin(), sides.begin() + variables_, width_);
    shift(sides.begin() + variables_, sides.begin() + first_band_, std::ssize(limited_));
    shift(sides.begin() + first_band_, sides.end(), std::ssize(problem.outputs));
  }

 private:
  static double tracking_error(double output, double reference) {
    return is_finite(reference) ? output - reference : 0;
  }
  double before(const Matrix<double>& plan, Index i) const { return i < width_ ? previous(i) : plan(i - width_); }

  std::pair<double, double> limits(Index j, double last) const {
    const Manipulated& input = problem.inputs[j];
    return {std::clamp(last - input.rate, input.lower, input.upper),
            std::clamp(last + input.rate, input.lower, input.upper)};
  }

  /// Calls visit(row, the later of its two variables).
  template <class Visit>
  void each_rate_row(const Visit& visit) const {
    for (Index move = 1, row = variables_; move < problem.moves; ++move) {
      for (const Index j : limited_) visit(row++, move * width_ + j);
    }
  }

  void add_input_costs(const Matrix<double>& plan, Qp& qp) const {
    for (Index step = 0; step < problem.shape.horizon; ++step) {
      for (Index j = 0; j < width_; ++j) {
        const Manipulated& input = problem.inputs[j];
        const Index i = move_at(step) * width_ + j;
        const double unit = range(j);
        qp.gradient(i) += unit * (2 * input.effort * (plan(i) - input.rest) + problem.schedule.price(step, j));
        qp.hessian(i, i) += 2 * input.effort * unit * unit;
        if (step >= problem.moves) continue;
        const double pull = 2 * input.move * unit * (plan(i) - before(plan, i));
        const double stiffness = 2 * input.move * unit * unit;
        qp.gradient(i) += pull;
        qp.hessian(i, i) += stiffness;
        if (step == 0) continue;
        qp.gradient(i - width_) -= pull;
        qp.hessian(i - width_, i - width_) += stiffness;
        qp.hessian(i - width_, i) = qp.hessian(i, i - width_) -= stiffness;
      }
    }
  }

  void set_input_limits(const Matrix<double>& plan, Qp& qp) const {
    for (Index i = 0; i < variables_; ++i) {
      const Manipulated& input = problem.inputs[i % width_];
      const auto [lower, upper] = i < width_ ? limits(i, previous(i)) : std::pair(input.lower, input.upper);
      qp.lower(i) = (lower - plan(i)) / range(i % width_);
      qp.upper(i) = (upper - plan(i)) / range(i % width_);
    }
    each_rate_row([&](Index row, Index i) {
      const double change = plan(i) - plan(i - width_);
      const double rate = problem.inputs[i % width_].rate;
      qp.lower(row) = (-rate - change) / range(i % width_);
      qp.upper(row) = (rate - change) / range(i % width_);
    });
  }

  Index width_;
  Index variables_;
  Matrix<double> weighted_;     ///< the sensitivities times the tracking weights
  std::vector<Index> limited_;  ///< the inputs with a rate limit
  Index first_band_;
};

}  // namespace oplearn

#pragma once

#include <algorithm>
#include <utility>

#include "oplearn/control/plan_cost.hpp"
#include "oplearn/models/forecast_predictor.hpp"

namespace oplearn {

/// Finds the best plan for one window by damped Gauss-Newton steps, each a quadratic program and a line search.
/// Every plan on the way is feasible and costs less than the one before, so it can stop at any time.
template <class Scalar>
class Planner {
 public:
  Planner(ForecastPredictor<Scalar> predictor, MpcOptions options)
      : model(std::move(predictor)),
        cost(MpcProblem(std::move(options), model.task(), model.shape())),
        window(Vector<Scalar>::Zero(model.shape().window_size())),
        offsets(Matrix<double>::Zero(model.shape().horizon, model.shape().outputs)),
        plan(cost.previous.transpose().replicate(cost.problem.moves, 1)),
        forecast(offsets),
        qp_(cost.program()),
        solver_(qp_),
        step_(plan.size()),
        corrected_(plan.size()),
        raw_(offsets.size()),
        jacobian_(offsets.size(), window.size()),
        outputs_(cost.problem.schedule.reference),
        trial_plan_(plan),
        trial_forecast_(forecast),
        trial_outputs_(outputs_) {}

  ForecastPredictor<Scalar> model;
  PlanCost cost;
  Vector<Scalar> window;    ///< the caller fills in all but the planned inputs
  Matrix<double> offsets;   ///< added to the model's forecast
  Matrix<double> plan;      ///< the start, and then the result
  Matrix<double> forecast;  ///< under the plan, with the offsets
  PlanCost::Value value;
  Index iterations = 0;

  /// The last plan, one sample on, becomes the start.
  void advance() { cost.advance(plan, solver_.sides); }

  /// The plan must be feasible, and stays so whatever the status.
  Status improve() {
    iterations = 0;
    trial_plan_ = plan;
    if (const Status status = try_plan(); status != Status::ok) return status;
    accept();
    // A cost that can reach zero has no share to stop at.
    const double negligible = std::numeric_limits<double>::epsilon() * value.magnitude;
    for (damping_ = 0; iterations < cost.problem.iterations;) {
      ++iterations;
      if (const Status status = linearise(); status != Status::ok) return status;
      const double least = least_damping();
      if (least == 0) return Status::ok;
      damping_ = std::max(damping_, least);
      if (!solve(step_)) {
        damping_ *= 100;
        continue;
      }
      const PlanCost::Value expected = linearised_cost();
      const double promised = value.cost - expected.cost;
      // Of the cost at the step's end: that of a start outside a stiff band may be far larger.
      const double enough = cost.problem.tolerance * expected.magnitude;
      // Damping shortens a step, so a step that it held back says little about the distance to the optimum.
      const bool free = damping_ == least || damping_ * step_.squaredNorm() <= 0.1 * std::min(enough, promised);
      if (promised <= negligible || !search(promised, enough)) return Status::ok;
      // Where the model was as good as linear over the step, its end is the optimum.
      if (free && std::min(promised, std::abs(value.cost - expected.cost)) <= enough) return Status::ok;
      if (promised <= 0.01 * enough) return Status::ok;
    }
    return Status::iteration_limit;
  }

 private:
  const MpcProblem& problem() const { return cost.problem; }

  /// Calls visit(place in the window, place in the plan, input). The last move holds to the end of the window.
  template <class Visit>
  void each_planned(const Visit& visit) const {
    for (Index step = 0; step <= model.shape().horizon; ++step) {
      for (Index j = 0; j < plan.cols(); ++j) {
        visit(model.shape().inputs_at(step) + problem().input_channels[j], cost.move_at(step) * plan.cols() + j, j);
      }
    }
  }

  Status try_plan() {
    each_planned([&](Index place, Index i, Index) { window(place) = static_cast<Scalar>(trial_plan_(i)); });
    if (const Status status = model.predict(window, raw_); status != Status::ok) return status;
    for (Index i = 0; i < raw_.size(); ++i) trial_forecast_(i) = raw_(i) + offsets(i);
    for (Index j = 0; j < outputs_.cols(); ++j) {
      trial_outputs_.col(j) = trial_forecast_.col(problem().output_channels[j]);
    }
    trial_value_ = cost.evaluate(trial_plan_, trial_outputs_);
    return is_finite(trial_value_.magnitude) ? Status::ok : Status::overflow;
  }
  void accept() {
    plan = trial_plan_;
    forecast = trial_forecast_;
    outputs_ = trial_outputs_;
    value = trial_value_;
  }

  /// At the plan that was tried last, which is the accepted one.
  Status linearise() {
    if (const Status status = model.last_jacobian(jacobian_); status != Status::ok) return status;
    const View<double> slopes = cost.sensitivities(qp_);
    slopes.matrix().setZero();
    for (Index row = 0; row < slopes.rows; ++row) {
      const Index output = problem().output_channels[row % outputs_.cols()];
      const Scalar* full = view(jacobian_).row(row / outputs_.cols() * forecast.cols() + output);
      each_planned([&](Index place, Index i, Index j) { slopes(row, i) += full[place] * cost.range(j); });
    }
    cost.linearise(plan, outputs_, qp_);
    return Status::ok;
  }

  /// A tiny share of how much the cost can change across an input's range. It keeps the program well conditioned,
  /// and does not move the optimum.
  double least_damping() {
    double least = 1e-8 * std::max(qp_.hessian.diagonal().maxCoeff(), qp_.gradient.cwiseAbs().maxCoeff());
    for (Index row = 0; row < qp_.rows.rows(); ++row) {
      if (qp_.softness(row) == 0 || !(is_finite(qp_.lower(row)) || is_finite(qp_.upper(row)))) continue;
      least = std::max(least, 1e-11 * dot(&qp_.rows(row, 0), &qp_.rows(row, 0), plan.size()) / qp_.softness(row));
    }
    return least;
  }

  bool solve(Vector<double>& step) {
    qp_.hessian.diagonal().array() += damping_;
    if (!solver_.solve(qp_)) return false;
    step = solver_.solution();
    return true;
  }

  /// Along the arc that starts as step_ and ends at corrected_.
  void move_by(double share) {
    for (Index i = 0; i < plan.size(); ++i) {
      const double change = share * (step_(i) + share * (corrected_(i) - step_(i)));
      trial_plan_(i) = plan(i) + change * cost.range(i % plan.cols());
    }
  }
  /// trial_outputs_ += sign * what step_ changes in a linear model.
  void add_linear_change(double sign) {
    const View<double> slopes = cost.sensitivities(qp_);
    for (Index i = 0; i < slopes.rows; ++i) trial_outputs_(i) += sign * dot(slopes.row(i), step_.data(), slopes.cols);
  }

  /// After the whole step, if the model were linear.
  PlanCost::Value linearised_cost() {
    corrected_ = step_;
    move_by(1);
    trial_outputs_ = outputs_;
    add_linear_change(1);
    return cost.evaluate(trial_plan_, trial_outputs_);
  }

  /// How much cheaper the plan gets.
  double try_step(double share) {
    move_by(share);
    cost.make_feasible(trial_plan_);
    return try_plan() == Status::ok ? value.cost - trial_value_.cost : std::numeric_limits<double>::lowest();
  }

  /// Shortens the step until it keeps part of its promise, and returns false if the promise gets too small first.
  /// The next damping is the curvature along this step that the program missed.
  bool search(double promised, double enough) {
    double gained = try_step(1);
    if (gained < 0.75 * promised && promised - gained > enough && gained > std::numeric_limits<double>::lowest()) {
      // A stiff band punishes even a slight bend of the model. Solve again with the bend that the step met.
      add_linear_change(-1);
      cost.linearise(plan, trial_outputs_, qp_);
      if (solve(corrected_)) gained = try_step(1);
    }
    double share = 1;
    for (; gained < 0.1 * share * promised; gained = try_step(share)) {
      share *= 0.4;
      if (share < 1e-6 || share * promised <= 0.1 * enough) return false;
    }
    const double length = step_.squaredNorm();
    damping_ = share == 1 ? std::max(2 * (promised - gained) / length, damping_ / 100)
                          : std::max(damping_, promised / length) / share;
    accept();
    return true;
  }

  Qp qp_;
  QpSolver solver_;
  double damping_ = 0;
  Vector<double> step_, corrected_;
  Vector<Scalar> raw_;
  Matrix<Scalar> jacobian_;
  Matrix<double> outputs_;  ///< the controlled part of the forecast
  Matrix<double> trial_plan_, trial_forecast_, trial_outputs_;
  PlanCost::Value trial_value_;
};

}  // namespace oplearn

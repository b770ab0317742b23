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
    for (double damping = 0; iterations < cost.problem.iterations;) {
      ++iterations;
      if (const Status status = linearise(); status != Status::ok) return status;
      const double scale = curvature_scale();
      if (scale == 0) return Status::ok;
      damping = std::max(damping, least_damping * scale);
      qp_.hessian.diagonal().array() += damping;
      if (!solver_.solve(qp_)) {
        damping *= 100;
        continue;
      }
      const double promised = value.cost - linearised_cost();
      const double enough = cost.problem.tolerance * value.magnitude;
      if (promised <= 0) return Status::ok;
      const double expected = value.cost - promised;
      const bool undamped = damping * solver_.solution().squaredNorm() <= enough;
      if (!search(promised, enough, damping) || promised <= enough) return Status::ok;
      // The model was as good as linear over this step, so its end is the optimum.
      if (undamped && std::abs(value.cost - expected) <= enough) return Status::ok;
    }
    return Status::iteration_limit;
  }

 private:
  /// As a share of the cost's curvature. It keeps the program well conditioned, and does not move the optimum.
  static constexpr double least_damping = 1e-8;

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

  /// How much the cost can change across an input's range.
  double curvature_scale() {
    double scale = std::max(qp_.hessian.diagonal().maxCoeff(), qp_.gradient.cwiseAbs().maxCoeff());
    for (Index row = 0; row < qp_.rows.rows(); ++row) {
      if (qp_.softness(row) == 0 || !(is_finite(qp_.lower(row)) || is_finite(qp_.upper(row)))) continue;
      scale = std::max(scale, dot(&qp_.rows(row, 0), &qp_.rows(row, 0), plan.size()) / qp_.softness(row));
    }
    return scale;
  }

  void move_by(double share) {
    for (Index i = 0; i < plan.size(); ++i) {
      trial_plan_(i) = plan(i) + share * solver_.solution()(i) * cost.range(i % plan.cols());
    }
  }

  /// After the whole step, if the model were linear.
  double linearised_cost() {
    move_by(1);
    const View<double> slopes = cost.sensitivities(qp_);
    for (Index i = 0; i < slopes.rows; ++i) {
      trial_outputs_(i) = outputs_(i) + dot(slopes.row(i), solver_.solution().data(), slopes.cols);
    }
    return cost.evaluate(trial_plan_, trial_outputs_).cost;
  }

  /// Shortens the step until it keeps part of its promise, and returns false if the promise gets too small first.
  /// The next damping is the curvature along this step that the program missed.
  bool search(double promised, double enough, double& damping) {
    const double length = solver_.solution().squaredNorm();
    for (double share = 1; share == 1 || (share > 1e-6 && share * promised > enough); share *= 0.4) {
      move_by(share);
      cost.make_feasible(trial_plan_);
      if (try_plan() != Status::ok) continue;
      const double gained = value.cost - trial_value_.cost;
      if (gained < 0.1 * share * promised) continue;
      const double missed = 2 * (promised - gained) / length;
      damping = share == 1 ? std::max(missed, damping / 10) : std::max(damping, promised / length) / share;
      accept();
      return true;
    }
    return false;
  }

  Qp qp_;
  QpSolver solver_;
  Vector<Scalar> raw_;
  Matrix<Scalar> jacobian_;
  Matrix<double> outputs_;  ///< the controlled part of the forecast
  Matrix<double> trial_plan_, trial_forecast_, trial_outputs_;
  PlanCost::Value trial_value_;
};

}  // namespace oplearn

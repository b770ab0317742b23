#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "oplearn/models/forecast_predictor.hpp"

namespace oplearn {

/// Moves a state, which is the task's measured channels, on by one sample under these inputs. It must not throw.
using PlantStep = std::function<void(double* state, const double* inputs)>;

namespace detail {

class SimulationEvaluator final : public WindowEvaluator<double> {
 public:
  SimulationEvaluator(const WindowShape& shape, PlantStep step)
      : WindowEvaluator(shape, true),
        step_(std::move(step)),
        states_(shape.horizon + 1, shape.measured),
        point_(shape.measured + shape.inputs),
        local_(shape.measured, point_.size()),
        tangents_(shape.measured, shape.window_size()),
        next_(tangents_.rows(), tangents_.cols()) {}

  void forward(const double* x, double* y) override {
    std::copy_n(x, shape_.measured, states_.data());
    for (Index k = 0; k < shape_.horizon; ++k) {
      states_.row(k + 1) = states_.row(k);
      step_(&states_(k + 1, 0), x + shape_.inputs_at(k));
      std::copy_n(&states_(k + 1, 0), shape_.outputs, y + k * shape_.outputs);
    }
  }

  void jacobian(const double* x, View<double> jacobian) override {
    tangents_.setIdentity();
    for (Index k = 0; k < shape_.horizon; ++k) {
      difference(&states_(k, 0), x + shape_.inputs_at(k));
      multiply(view(local_), view(tangents_), view(next_));
      next_.middleCols(shape_.inputs_at(k), shape_.inputs) = local_.rightCols(shape_.inputs);
      tangents_.swap(next_);
      std::copy_n(tangents_.data(), shape_.outputs * jacobian.cols, jacobian.row(k * shape_.outputs));
    }
  }

 private:
  /// Central differences of one step in its state and inputs.
  void difference(const double* state, const double* inputs) {
    local_.setZero();
    for (Index j = 0; j < point_.size(); ++j) {
      for (const double sign : {-1, 1}) {
        std::copy_n(inputs, shape_.inputs, std::copy_n(state, shape_.measured, point_.data()));
        const double change = sign * 1e-6 * std::max(1.0, std::abs(point_(j)));
        point_(j) += change;
        step_(point_.data(), point_.data() + shape_.measured);
        local_.col(j) += point_.head(shape_.measured) / (2 * change);
      }
    }
  }

  PlantStep step_;
  Matrix<double> states_;
  Vector<double> point_;
  Matrix<double> local_, tangents_, next_;
};

}  // namespace detail

/// A plant's own equations in the place of a fitted model, to see what a controller could do with perfect knowledge.
/// The Jacobian comes from differences, with steps of 1e-6 of each value and at least 1e-6.
inline ForecastPredictor<double> simulated_model(const Forecasting& task, double period, PlantStep step) {
  return {task, period, std::make_unique<detail::SimulationEvaluator>(WindowShape::of(task, 0), std::move(step))};
}

}  // namespace oplearn

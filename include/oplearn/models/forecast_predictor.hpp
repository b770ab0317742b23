#pragma once

#include <memory>
#include <utility>

#include "oplearn/core/make_as.hpp"
#include "oplearn/core/status.hpp"
#include "oplearn/models/causal_evaluator.hpp"
#include "oplearn/models/deeponet_evaluator.hpp"
#include "oplearn/models/forecaster.hpp"
#include "oplearn/models/guarded_evaluator.hpp"

namespace oplearn {

/// Forecasts and their exact derivatives in real time, in physical units. After the constructor no call allocates,
/// locks or throws. Each thread needs a predictor of its own; they may share the model.
///
/// A window and a forecast are flat rows, which WindowShape lays out. Matrices are row-major. Unless a call returns
/// `ok` or `overflow`, it has written nothing.
template <class Scalar = double>
class ForecastPredictor {
 public:
  using In = Buffer<const Scalar>;
  using Out = Buffer<Scalar>;

  /// Keeps a copy of the model.
  explicit ForecastPredictor(const Forecaster<Scalar>& model)
      : ForecastPredictor(std::make_shared<const Forecaster<Scalar>>(model)) {}

  explicit ForecastPredictor(std::shared_ptr<const Forecaster<Scalar>> model)
      : ForecastPredictor(model->task(), model->period(), evaluator_of(*model)) {
    const auto& [measured, inputs] = model->parts().scalers;
    for (Index i = 0, split = shape_.measured_at(1); i < window_.size(); ++i) {
      const Scaler<Scalar>& scaler = i < split ? measured : inputs;
      const Index channel = (i < split ? i : i - split) % scaler.channels();
      window_mean_(i) = scaler.mean(channel);
      window_factor_(i) = 1 / scaler.scale(channel);
    }
    for (Index i = 0; i < forecast_.size(); ++i) {
      forecast_mean_(i) = measured.mean(i % shape_.outputs);
      forecast_scale_(i) = measured.scale(i % shape_.outputs);
    }
    model_ = std::move(model);
  }

  /// A model of your own that works in physical units, such as a simulation, for the controller to use.
  ForecastPredictor(Forecasting task, double period, std::unique_ptr<WindowEvaluator<Scalar>> evaluator)
      : task_(std::move(task)),
        period_(period),
        evaluator_(std::move(evaluator)),
        shape_(evaluator_->shape()),
        window_(Row::Zero(shape_.window_size())),
        window_mean_(window_),
        window_factor_(Row::Ones(window_.size())),
        forecast_(Row::Zero(shape_.forecast_size())),
        forecast_mean_(forecast_),
        forecast_scale_(Row::Ones(forecast_.size())) {
    require(shape_ == WindowShape::of(task_, shape_.history), "the evaluator does not fit the model's channels");
  }

  const Forecasting& task() const { return task_; }
  double period() const { return period_; }
  const WindowShape& shape() const { return shape_; }
  /// An output's standard deviation in the training log. Infinite for a model of your own.
  double spread(Index output) const { return model_ ? forecast_scale_(output) : infinity<>; }
  bool has_hessian() const { return evaluator_->has_hessian(); }

  [[nodiscard]] Status predict(In window, Out forecast) noexcept {
    const Status status = run(window, forecast.holds(forecast_.size()));
    if (status != Status::ok) return status;
    forecast.array() = forecast_ * forecast_scale_ + forecast_mean_;
    return result_status(forecast);
  }

  /// The forecast, and d forecast / d window (forecast_size x window_size).
  [[nodiscard]] Status jacobian(In window, Out forecast, Out jacobian) noexcept {
    if (!jacobian.holds(forecast_.size() * window_.size())) return Status::wrong_size;
    const Status status = predict(window, forecast);
    return status == Status::ok ? last_jacobian(jacobian) : status;
  }

  /// The Jacobian at the window of the call just before, for when the forecast decides whether it is wanted.
  [[nodiscard]] Status last_jacobian(Out jacobian) noexcept {
    if (!jacobian.holds(forecast_.size() * window_.size())) return Status::wrong_size;
    if (!evaluated_) return Status::bad_input;
    evaluator_->jacobian(window_.data(), {jacobian.data, forecast_.size(), window_.size()});
    return in_units(jacobian, forecast_scale_);
  }

  /// The Hessian of weights' forecast in the window (window_size x window_size), for a Causal-DeepONet.
  [[nodiscard]] Status hessian(In window, In weights, Out hessian) noexcept {
    if (!has_hessian()) return Status::unsupported;
    const Status status =
        run(window, weights.holds(forecast_.size()) && hessian.holds(window_.size() * window_.size()));
    if (status != Status::ok) return status;
    if (!all_finite(weights)) return Status::bad_input;
    forecast_ = weights.array() * forecast_scale_;
    hessian.array().setZero();
    evaluator_->add_hessian(window_.data(), forecast_.data(), {hessian.data, window_.size(), window_.size()});
    return in_units(hessian, window_factor_);
  }

  /// For a model with a trunk over time: the outputs at any time up to the horizon, and their derivatives in it.
  /// Time is in seconds, or in samples if period() is 0.
  [[nodiscard]] Status predict_at(In window, double time, Out outputs, Out rates) noexcept {
    const double unit = period_ > 0 ? period_ : 1;
    const double steps = snapped_to_sample(time / unit);
    const Index count = shape_.outputs;
    const Status status = run(window, outputs.holds(count) && rates.holds(count));
    if (status != Status::ok) return status;
    if (!is_finite(steps) || steps < 0 || steps > static_cast<double>(shape_.horizon)) return Status::bad_input;
    if (!evaluator_->at_time(window_.data(), steps, outputs.data, rates.data)) return Status::unsupported;
    outputs.array() = outputs.array() * forecast_scale_.head(count) + forecast_mean_.head(count);
    rates.array() *= forecast_scale_.head(count) / static_cast<Scalar>(unit);
    return all_finite(rates) ? result_status(outputs) : Status::overflow;
  }

  /// The sparsity patterns. Where these are false, the entry is exactly zero for every window.
  bool in_jacobian(Index row, Index column) const {
    return step_of(column) < 0 || evaluator_->reaches(step_of(column), row / shape_.outputs + 1);
  }
  bool in_hessian(Index row, Index column) const {
    const auto [early, late] = std::minmax({step_of(row), step_of(column)});
    if (late >= 0 && !evaluator_->reaches(late, shape_.horizon)) return false;
    return early < 0 || early == late || evaluator_->couples_steps();
  }

 private:
  using Row = Eigen::Array<Scalar, 1, Eigen::Dynamic>;

  static std::unique_ptr<WindowEvaluator<Scalar>> evaluator_of(const Forecaster<Scalar>& model) {
    const ForecastNetwork<Scalar>& network = *model.network();
    if (const auto* published = dynamic_cast<const CausalDeepONet<Scalar>*>(&network)) {
      return make_as<WindowEvaluator<Scalar>, CausalEvaluator<Scalar>>(*published, model.weights());
    }
    if (const auto* guarded = dynamic_cast<const GuardedCausalDeepONet<Scalar>*>(&network)) {
      return make_as<WindowEvaluator<Scalar>, GuardedEvaluator<Scalar>>(*guarded, model.weights());
    }
    if (const auto* simulator = dynamic_cast<const RecurrentEnsemble<Scalar>*>(&network)) {
      return make_as<WindowEvaluator<Scalar>, RecurrentEvaluator<Scalar>>(*simulator, model.weights());
    }
    if (const auto* baseline = dynamic_cast<const DeepONetForecast<Scalar>*>(&network)) {
      return make_as<WindowEvaluator<Scalar>, DeepONetForecastEvaluator<Scalar>>(*baseline, model.weights());
    }
    return make_as<WindowEvaluator<Scalar>, NetworkEvaluator<Scalar>>(network, model.weights());
  }

  /// The step whose inputs hold this value of the window, or -1 for the past.
  Index step_of(Index value) const {
    return value < shape_.past_size() ? -1 : (value - shape_.past_size()) / shape_.inputs;
  }

  /// Checks the window, and leaves it and its forecast in the model's scale.
  Status run(In window, bool others_fit) {
    evaluated_ = false;
    if (!others_fit || !window.holds(window_.size())) return Status::wrong_size;
    window_ = (window.array() - window_mean_) * window_factor_;
    if (!all_finite(Out(window_))) return Status::bad_input;
    evaluator_->forward(window_.data(), forecast_.data());
    evaluated_ = true;
    return Status::ok;
  }

  /// For derivatives with a column for each value of the window.
  Status in_units(Out derivatives, const Row& row_factors) const {
    const View<Scalar> rows{derivatives.data, row_factors.size(), window_.size()};
    scale_columns(rows, window_factor_.data(), rows, row_factors.data());
    return result_status(derivatives);
  }

  std::shared_ptr<const Forecaster<Scalar>> model_;
  Forecasting task_;
  double period_;
  std::unique_ptr<WindowEvaluator<Scalar>> evaluator_;
  WindowShape shape_;
  Row window_, window_mean_, window_factor_;
  Row forecast_, forecast_mean_, forecast_scale_;
  bool evaluated_ = false;
};

}  // namespace oplearn

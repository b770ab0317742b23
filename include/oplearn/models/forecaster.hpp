#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "oplearn/data/signals.hpp"
#include "oplearn/models/forecast_network.hpp"
#include "oplearn/models/held_out.hpp"

namespace oplearn {

/// A time near a sample is that sample exactly, so that rounding cannot shut a gate.
inline double snapped_to_sample(double steps) {
  return std::abs(steps - std::round(steps)) <= 2e-7 * std::max(1.0, steps) ? std::round(steps) : steps;
}

/// A fitted model of a plant. It takes and gives physical units, never changes, and is safe to share between threads.
template <class Scalar = double>
class Forecaster {
 public:
  struct Parts {
    Forecasting task;
    double period = 0;  ///< seconds; 0 if the log had no times
    Index history = 0;
    SignalScalers<Scalar> scalers;
    Vector<Scalar> parameters;
    std::optional<HeldOut> held_out;

    static void fields(auto& self, auto&& field) {
      field("channels", self.task);
      field("period", self.period);
      field("history", self.history);
      field("scalers", self.scalers);
      field("parameters", self.parameters);
      field("held_out", self.held_out);
    }
  };

  Forecaster(Parts parts, std::shared_ptr<const ForecastNetwork<Scalar>> network)
      : parts_(std::move(parts)), network_(std::move(network)) {
    require(shape() == WindowShape::of(parts_.task, parts_.history), "the network does not fit the model's channels");
    require(parts_.parameters.size() == network_->sizes().parameters && entries_finite(parts_.parameters),
            "the parameters do not fit the model's architecture");
    require_range("the sample period", parts_.period, 0, 1e300);
    parts_.scalers.measured.check(shape().measured);
    parts_.scalers.inputs.check(shape().inputs);
    if (parts_.held_out) parts_.held_out->check(shape());
    output_scaler_ = parts_.scalers.measured.head(shape().outputs);
    forecast_scaler_ = output_scaler_.repeated(shape().horizon);
    window_scalers_ = {parts_.scalers.measured.repeated(shape().history + 1),
                       parts_.scalers.inputs.repeated(shape().span())};
    shared_ = network_->shared_values(parts_.parameters);
  }

  const Parts& parts() const { return parts_; }
  const Forecasting& task() const { return parts_.task; }
  double period() const { return parts_.period; }
  const WindowShape& shape() const { return network_->shape(); }
  const std::shared_ptr<const ForecastNetwork<Scalar>>& network() const { return network_; }
  Weights<Scalar> weights() const { return {parts_.parameters.data(), shared_.data()}; }
  Index parameter_count() const { return parts_.parameters.size(); }

  /// The outputs at steps 1..horizon (horizon x outputs), from the measured channels at steps -history..0 and the
  /// inputs at steps -history..horizon. Rows are samples, oldest first.
  Matrix<Scalar> predict(const Matrix<Scalar>& measured, const Matrix<Scalar>& inputs) const {
    const RowVector<Scalar> window = scaled_window(measured, inputs);
    Vector<Scalar> scratch = Vector<Scalar>::Zero(network_->scratch_size(1));
    Matrix<Scalar> forecast(shape().horizon, shape().outputs);
    network_->forward(weights(), {window.data(), 1, window.size()}, {forecast.data(), 1, forecast.size()},
                      scratch.data());
    output_scaler_.undo(forecast.data(), forecast.data(), forecast.size());
    return forecast;
  }

  /// The same at any times from 0 to the horizon (times x outputs): in seconds, or in samples if period() is 0.
  Matrix<Scalar> predict_at(const Matrix<Scalar>& measured, const Matrix<Scalar>& inputs,
                            std::vector<double> times) const {
    for (double& time : times) time = steps_at(time);
    Matrix<Scalar> forecast = network_->forward_at(weights(), scaled_window(measured, inputs), times);
    output_scaler_.undo(forecast.data(), forecast.data(), forecast.size());
    return forecast;
  }

  /// One forecast in each row of the result, for origins from Signals::origins().
  Matrix<Scalar> predict(const Signals<Scalar>& signals, std::span<const Index> origins) const {
    Matrix<Scalar> forecasts = network_->run(weights(), std::ssize(origins), [&](Index i, Scalar* window) {
      signals.write_window(shape(), origins[i], window);
      scale_window(window);
    });
    forecast_scaler_.undo(forecasts.data(), forecasts.data(), forecasts.size());
    return forecasts;
  }

  /// Half-widths (horizon x outputs) around a forecast that held the outcome with this probability on held-out rows.
  Matrix<double> interval_half_widths(double probability) const {
    require(parts_.held_out.has_value(), "this model has no intervals, as its fit had no rows to hold out");
    return parts_.held_out->half_widths(probability);
  }

  /// This model's channels of a log, matched by name. Refuses another sample period.
  Signals<Scalar> signals_of(std::span<const TimeSeries<Scalar>> logs) const {
    Signals<Scalar> signals(logs, task());
    require_same_period(period(), signals.period, "the model's");
    return signals;
  }

  /// A time in samples.
  double steps_at(double time) const {
    const double unit = period() > 0 ? period() : 1;
    const double steps = snapped_to_sample(time / unit);
    const auto horizon = static_cast<double>(shape().horizon);
    require(steps >= 0 && steps <= horizon, "time ", time, " is outside the horizon, 0 to ", horizon * unit);
    return steps;
  }

  Record to_record() const {
    Record record;
    record.put("task", std::string("forecast"));
    record.put("", parts_);
    network_->describe(record);
    return record;
  }

 private:
  void scale_window(Scalar* window) const {
    const Index split = shape().measured_at(1);
    window_scalers_.measured.apply(window, window, split);
    window_scalers_.inputs.apply(window + split, window + split, shape().window_size() - split);
  }

  RowVector<Scalar> scaled_window(const Matrix<Scalar>& measured, const Matrix<Scalar>& inputs) const {
    RowVector<Scalar> window(shape().window_size());
    Scalar* next = window.data();
    const auto append = [&](const char* name, const Matrix<Scalar>& values, Index rows, Index cols) {
      require(values.rows() == rows && values.cols() == cols, name, " must be ", rows, " samples x ", cols,
              " channels, not ", values.rows(), " x ", values.cols());
      for (Index i = 0; i < values.size(); ++i) {
        require(std::isfinite(*next++ = values.data()[i]), name, " hold ", values.data()[i], " in row ", i / cols,
                ", column ", i % cols);
      }
    };
    append("the measurements", measured, shape().history + 1, shape().measured);
    append("the inputs", inputs, shape().span(), shape().inputs);
    scale_window(window.data());
    return window;
  }

  Parts parts_;
  std::shared_ptr<const ForecastNetwork<Scalar>> network_;
  Scaler<Scalar> output_scaler_, forecast_scaler_;
  SignalScalers<Scalar> window_scalers_;
  Vector<Scalar> shared_;
};

}  // namespace oplearn

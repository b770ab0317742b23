#pragma once

#include <algorithm>

#include "oplearn/models/forecast_predictor.hpp"

namespace oplearn {

/// The recent samples of a plant, and the errors that a model made on them.
template <class Scalar>
class PlantHistory {
 public:
  explicit PlantHistory(const WindowShape& shape)
      : shape_(shape),
        measured_(Matrix<double>::Zero(shape.span(), shape.measured)),
        inputs_(Matrix<double>::Zero(shape.span(), shape.inputs)),
        window_(shape.window_size()),
        forecast_(shape.forecast_size()) {}

  bool empty() const { return known_ == 0; }
  /// Of the present sample.
  double* measured() { return view(measured_).row(now()); }
  double* inputs() { return view(inputs_).row(now()); }

  /// Starts a new sample as a copy of the last.
  void advance() {
    for (Matrix<double>* values : {&measured_, &inputs_}) {
      std::copy(values->data() + values->cols(), values->data() + values->size(), values->data());
    }
  }
  /// Counts the present sample as measured. The first stands in for all before it.
  void confirm() {
    for (Index row = 0; row < now() && empty(); ++row) {
      measured_.row(row) = measured_.row(now());
      inputs_.row(row) = inputs_.row(now());
    }
    known_ = std::min(known_ + 1, shape_.span());
  }

  /// The window of `lag` samples ago. The inputs of the present sample hold from then on.
  void write_window(Index lag, Scalar* window) const {
    const Index first = now() - lag - shape_.history;
    window = std::copy_n(view(measured_).row(first), shape_.measured_at(1), window);
    for (Index row = first; row < first + shape_.span(); ++row) {
      window = std::copy_n(view(inputs_).row(std::min(row, now())), shape_.inputs, window);
    }
  }

  /// Moves the offset of each step towards the error that the model makes at that step, given the inputs that were
  /// really applied. In a steady state the corrected forecast is then exact. Forecasts from 1, 2, 4, ... samples ago
  /// serve all steps, so no error is older than its step is long. A sensor's glitch counts as no more than the
  /// output's spread.
  void update_offsets(ForecastPredictor<Scalar>& model, double gain, Matrix<double>& offsets) {
    const Index longest = std::min(shape_.horizon, known_ - 1 - shape_.history);
    for (Index done = 0; gain > 0 && done < longest;) {
      const Index lag = std::clamp<Index>(2 * done, 1, longest);
      write_window(lag, window_.data());
      if (model.predict(window_, forecast_) != Status::ok) return;
      for (; done < lag; ++done) {
        for (Index j = 0; j < shape_.outputs; ++j) {
          const double error = measured_(now() - lag + done + 1, j) - forecast_(done * shape_.outputs + j);
          offsets(done, j) += gain * std::clamp(error - offsets(done, j), -model.spread(j), model.spread(j));
        }
      }
    }
  }

 private:
  Index now() const { return shape_.span() - 1; }

  WindowShape shape_;
  Matrix<double> measured_, inputs_;  ///< oldest first
  Index known_ = 0;
  Vector<Scalar> window_, forecast_;
};

}  // namespace oplearn

// The conventional networks on logs, against which the operator networks are measured.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/fit/fit_forecaster.hpp"
#include "oplearn/models/lstm_forecast.hpp"
#include "oplearn/models/mlp_forecast.hpp"
#include "oplearn/models/rnn_forecast.hpp"

namespace oplearn {

template <template <class> class Net>
struct ChangeNetworkOptions {
  typename Net<double>::Architecture architecture;
  Index history = 2;  ///< past samples that it reads besides the present one
  /// Whether it works on changes from the present, or on levels as in the Causal-DeepONet paper.
  /// On changes, the weight decay counts in units of persistence's mean squared error.
  bool changes = true;
  double validation_fraction = 0.2;  ///< the end of the data, which picks the best weights
  TrainOptions training{.iterations = 2000, .batch_size = 128, .weight_decay = 1e-3};
};
using MlpForecastOptions = ChangeNetworkOptions<MlpForecast>;
using RnnForecastOptions = ChangeNetworkOptions<RnnForecast>;
using LstmForecastOptions = ChangeNetworkOptions<LstmForecast>;

namespace detail {

/// The root mean square change of the outputs from the present to steps 1..`steps`.
template <class Scalar>
double typical_change(const Windows<Scalar>& windows, Index steps) {
  const Matrix<Scalar>& measured = windows.signals().measured;
  const Index outputs = windows.shape().outputs;
  double sum = 0;
  for (const Index origin : windows.origins()) {
    for (Index k = 1; k <= steps; ++k) {
      for (Index j = 0; j < outputs; ++j) sum += std::pow(measured(origin + k, j) - measured(origin, j), 2);
    }
  }
  return std::max(std::sqrt(sum / static_cast<double>(windows.count() * steps * outputs)), 1e-4);
}

}  // namespace detail

template <class Scalar, template <class> class Net>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, ChangeNetworkOptions<Net> options) {
  const TrainingWindows<Scalar> data(std::move(signals), options.history, options.validation_fraction);
  options.training.check();
  options.architecture.change_unit = 0;
  if (options.changes) {
    const Windows<Scalar> windows = data.training().thinned(held_out_limit);
    const double change = detail::typical_change(windows, data.shape().horizon);
    const bool single_steps = std::is_same_v<Net<Scalar>, RnnForecast<Scalar>>;
    options.architecture.change_unit = single_steps ? detail::typical_change(windows, 1) : change;
    options.training.weight_decay *= change * change;
  }
  return train_forecaster<Net<Scalar>>(data, options.architecture, options.training);
}

}  // namespace oplearn

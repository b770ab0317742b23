// The networks on logs against which the Causal-DeepONet is measured.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "oplearn/fit/fit_forecaster.hpp"
#include "oplearn/models/deeponet_forecast.hpp"
#include "oplearn/models/lstm_forecast.hpp"
#include "oplearn/models/mlp_forecast.hpp"
#include "oplearn/models/rnn_forecast.hpp"

namespace oplearn {

template <template <class> class Net>
struct ChangeNetworkOptions {
  typename Net<double>::Architecture architecture;
  std::optional<Index> history;  ///< past samples that it reads besides the present one; 2 if the log allows
  /// Whether it works on changes from the present, or on levels.
  /// On changes, the weight decay counts in units of persistence's mean squared error.
  bool changes = true;
  double validation_fraction = 0.2;  ///< the end of the data, which picks the best weights
  TrainOptions training{.iterations = 2000,
                        .learning_rate = 0.02,
                        .batch_size = 128,
                        .weight_decay = std::is_same_v<Net<double>, RnnForecast<double>> ? 3e-4 : 1e-3};

  /// As in the Causal-DeepONet paper: levels, no history, and an RNN whose step reads only its own inputs.
  static ChangeNetworkOptions published() {
    ChangeNetworkOptions options{
        .history = 0, .changes = false, .training = {.iterations = 5000, .weight_decay = 1e-4}};
    if constexpr (std::is_same_v<Net<double>, RnnForecast<double>>) options.architecture.feedthrough = false;
    return options;
  }
};
using MlpForecastOptions = ChangeNetworkOptions<MlpForecast>;
using RnnForecastOptions = ChangeNetworkOptions<RnnForecast>;
using LstmForecastOptions = ChangeNetworkOptions<LstmForecast>;

struct DeepONetForecastOptions {
  DeepONetArchitecture architecture{.hidden = {16}, .trunk_hidden = {16}, .rank = 8};
  Index history = 0;                 ///< past samples of the inputs that the branch reads; it never reads a measurement
  double validation_fraction = 0.2;  ///< the end of the data, which picks the best weights
  TrainOptions training{.iterations = 5000, .weight_decay = 1e-4};
};

namespace detail {

/// The longest history up to `usual` that keeps at least half of the windows.
template <class Scalar>
Index affordable_history(const Signals<Scalar>& signals, Index usual) {
  const auto windows = [&](Index history) {
    return signals.origins(WindowShape::of(signals.task, history), true).size();
  };
  const Index all = windows(0);
  while (usual > 0 && 2 * windows(usual) <= all) --usual;
  return usual;
}

/// The root mean square change of the outputs from the present to steps 1..`steps`.
template <class Scalar>
double typical_change(const Windows<Scalar>& windows, Index steps) {
  const Matrix<Scalar>& measured = windows.signals().measured;
  const Index outputs = windows.shape().outputs;
  double sum = 0;
  for (const Index origin : windows.origins().list()) {
    for (Index k = 1; k <= steps; ++k) {
      for (Index j = 0; j < outputs; ++j) sum += std::pow(measured(origin + k, j) - measured(origin, j), 2);
    }
  }
  return std::max(std::sqrt(sum / static_cast<double>(windows.count() * steps * outputs)), 1e-4);
}

}  // namespace detail

template <class Scalar, template <class> class Net>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, ChangeNetworkOptions<Net> options) {
  const Index history = options.history ? *options.history : detail::affordable_history(signals, 2);
  const TrainingWindows<Scalar> data(std::move(signals), history, options.validation_fraction);
  options.training.check();
  options.architecture.change_unit = 0;
  if (options.changes) {
    const Windows<Scalar> windows = data.training().thinned(held_out_limit(data.shape()));
    const double change = detail::typical_change(windows, data.shape().horizon);
    const bool single_steps = std::is_same_v<Net<Scalar>, RnnForecast<Scalar>>;
    options.architecture.change_unit = single_steps ? detail::typical_change(windows, 1) : change;
    options.training.weight_decay *= change * change;
  }
  return train_forecaster<Net<Scalar>>(data, options.architecture, options.training);
}

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const DeepONetForecastOptions& options) {
  require(signals.inputs.cols() > 0, "deeponet reads the inputs alone, and there are none; name some with --inputs");
  const TrainingWindows<Scalar> data(std::move(signals), options.history, options.validation_fraction);
  return train_forecaster<DeepONetForecast<Scalar>>(data, options.architecture, options.training);
}

}  // namespace oplearn

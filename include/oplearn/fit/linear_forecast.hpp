#pragma once

#include <optional>

#include "oplearn/fit/fit_forecaster.hpp"
#include "oplearn/fit/linear_structure.hpp"
#include "oplearn/models/causal_linear.hpp"

namespace oplearn {

/// Causal ridge regression for each step. Penalties are chosen by validation that runs forward in time.
struct LinearForecastOptions {
  std::optional<Index> history;  ///< chosen in the same way unless it is set
  bool strict = false;           ///< keeps the input at a step from the forecast for that step
  int threads = 0;
};

template <class Scalar>
ForwardRidge forward_ridge(const Windows<Scalar>& windows) {
  return {windows.thinned(ridge_window_limit), usual_changes(windows.signals()), windows.forward_folds()};
}

/// Regressions for choosing the history, the gates and the terms, for which the first steps are enough.
template <class Scalar>
ForwardRidge structure_ridge(const Signals<Scalar>& scaled, Index history, Index steps = 24) {
  WindowShape shape = WindowShape::of(scaled.task, history);
  shape.horizon = std::min<Index>(shape.horizon, steps);
  return forward_ridge(Windows<Scalar>(scaled, shape));
}

/// The history that validation favours, and no less than `least` if the log allows that.
template <class Scalar>
Index automatic_history(const Signals<Scalar>& scaled, bool strict, Index least = 0) {
  const Index longest = longest_history(scaled);
  return std::max(std::min(least, longest), choose_history(structure_ridge(scaled, longest), strict));
}

/// The forecasts of a map from ForwardRidge::window_map().
template <class Scalar>
Matrix<Scalar> run_linear(const Matrix<double>& map, const Windows<Scalar>& windows) {
  const CausalLinear<Scalar> network(windows.shape(), {});
  return run_network(network, network.parameters_of(map), windows);
}

/// The windows that are scored in each fold.
template <class Scalar>
std::vector<Windows<Scalar>> fold_windows(const Windows<Scalar>& windows) {
  std::vector<Windows<Scalar>> parts;
  for (const Fold& fold : windows.forward_folds())
    parts.push_back(windows.during(fold).thinned(held_out_limit(windows.shape()) / 3));
  return parts;
}

template <class Scalar>
std::vector<Index> fold_origins(const Windows<Scalar>& windows) {
  std::vector<Index> origins;
  for (const auto& part : fold_windows(windows)) {
    for (const Index origin : part.origins().list()) origins.push_back(origin);
  }
  return origins;
}

/// What forecast(fold, its windows) gives for each fold, in the order of fold_origins().
template <class Scalar, class Forecast>
Matrix<Scalar> forecast_folds(const Windows<Scalar>& windows, const Forecast& forecast) {
  Matrix<Scalar> forecasts(0, windows.shape().forecast_size());
  Index fold = 0;
  for (const Windows<Scalar>& part : fold_windows(windows)) {
    forecasts.conservativeResize(forecasts.rows() + part.count(), Eigen::NoChange);
    forecasts.bottomRows(part.count()) = forecast(fold++, part);
  }
  return forecasts;
}

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const LinearForecastOptions& options) {
  const ThreadScope threads(options.threads);
  TrainingWindows<Scalar> data(std::move(signals), options.history.value_or(0), 0);
  if (!options.history) data.set_history(automatic_history(data.all().signals(), options.strict));
  const ForwardRidge ridge = forward_ridge(data.all());
  const RidgeTerms terms{data.shape().history, Levels::all, options.strict};
  const Vector<double> penalties = ridge.choose_penalties(terms).penalties;
  const auto map_before = [&](Index fold) { return ridge.window_map(ridge.fit(terms, penalties, fold)); };

  const std::vector<Index> origins = fold_origins(data.all());
  const Matrix<Scalar> forecasts = forecast_folds(
      data.all(), [&](Index fold, const Windows<Scalar>& windows) { return run_linear(map_before(fold), windows); });
  const auto network =
      std::make_shared<const CausalLinear<Scalar>>(data.shape(), CausalLinearArchitecture{options.strict});
  return {data.model(network, network->parameters_of(map_before(ridge.folds())), data.held_out(origins, forecasts)),
          {.training_samples = data.all().count(), .validation_samples = std::ssize(origins)}};
}

}  // namespace oplearn

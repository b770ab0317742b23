// From logs to a fitted forecaster. A model takes part with an overload of
//
//   Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const ItsOptions& options);
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "oplearn/fit/evaluate_forecaster.hpp"
#include "oplearn/fit/trainer.hpp"

namespace oplearn {

/// Windows that a fit scores for its record of held-out errors, at most.
inline Index held_out_limit(const WindowShape& shape) {
  return std::clamp<Index>(2'000'000 / shape.forecast_size(), 300, 20'000);
}

/// Signals scaled for a network, and their windows on either side of a cut in time.
template <class Scalar>
class TrainingWindows {
 public:
  /// Without `scalers`, they come from the rows before the cut.
  TrainingWindows(Signals<Scalar> unscaled, Index history, double validation_fraction,
                  const SignalScalers<Scalar>* scalers = nullptr)
      : signals_(std::move(unscaled)),
        all_(signals_, WindowShape::of(signals_.task, history)),
        cut_(all_.cut_for(validation_fraction)),
        scalers_(scalers ? *scalers : signals_.scalers(cut_)) {
    signals_.scale(scalers_);
  }
  TrainingWindows(const TrainingWindows&) = delete;
  TrainingWindows& operator=(const TrainingWindows&) = delete;

  /// For a fit that chooses its history from the scaled signals.
  void set_history(Index history) { all_ = {signals_, WindowShape::of(signals_.task, history)}; }

  const WindowShape& shape() const { return all_.shape(); }
  Index cut() const { return cut_; }
  const Windows<Scalar>& all() const { return all_; }
  Windows<Scalar> training() const { return all_.within(0, cut_); }
  Windows<Scalar> validation() const { return all_.within(cut_, signals_.rows()); }

  /// The record of errors, in physical units, of scaled forecasts from these rows.
  std::optional<HeldOut> held_out(std::span<const Index> origins, const Matrix<Scalar>& forecasts) const {
    if (origins.empty()) return std::nullopt;
    Scorer<Scalar> scorer(signals_, shape());
    scorer.add(origins, forecasts);
    Matrix<double> errors = scorer.errors(origins, forecasts);
    ForecastScores scores = scorer.scores();
    for (Index j = 0; j < shape().outputs; ++j) {
      const double scale = scalers_.measured.scale(j);
      for (Index column = j; column < errors.cols(); column += shape().outputs) errors.col(column) *= scale;
      for (auto* table : {&scores.mse, &scores.persistence_mse, &scores.variance}) table->col(j) *= scale * scale;
    }
    return HeldOut::of(std::move(scores), errors);
  }

  Forecaster<Scalar> model(std::shared_ptr<const ForecastNetwork<Scalar>> network, Vector<Scalar> parameters,
                           std::optional<HeldOut> errors) const {
    return {{signals_.task, signals_.period, shape().history, scalers_, std::move(parameters), std::move(errors)},
            std::move(network)};
  }

  /// A model whose held-out errors are those on the validation windows, if there are any.
  Forecaster<Scalar> validated_model(std::shared_ptr<const ForecastNetwork<Scalar>> network,
                                     Vector<Scalar> parameters) const {
    const Windows<Scalar> windows = validation().thinned(held_out_limit(shape()));
    std::optional<HeldOut> errors = held_out(windows.origins().list(), run_network(*network, parameters, windows));
    return model(std::move(network), std::move(parameters), std::move(errors));
  }

 private:
  Signals<Scalar> signals_;
  Windows<Scalar> all_;
  Index cut_;
  SignalScalers<Scalar> scalers_;
};

/// Trains a network from `parameters` on the training windows, and keeps what does best on the validation windows.
template <class Scalar>
Fitted<Forecaster<Scalar>> train_forecaster(
    const TrainingWindows<Scalar>& data, std::shared_ptr<const ForecastNetwork<std::type_identity_t<Scalar>>> network,
    Vector<Scalar> parameters, const TrainOptions& options) {
  const ThreadScope threads(options.threads);
  const Windows<Scalar> validation = data.validation();
  // An optimiser that takes every window in every step gains little from more than these.
  const Index limit = options.optimiser == Optimiser::adam ? data.all().count() : 20'000;
  FitReport report = train(*network, parameters, data.training().thinned(limit), &validation, options);
  return {data.validated_model(std::move(network), std::move(parameters)), std::move(report)};
}

/// The same for a new network of type `Net`, from a random start.
template <class Net, class Scalar>
Fitted<Forecaster<Scalar>> train_forecaster(const TrainingWindows<Scalar>& data,
                                            const typename Net::Architecture& architecture,
                                            const TrainOptions& options) {
  const auto network = std::make_shared<const Net>(data.shape(), architecture);
  Random random(options.seed);
  return train_forecaster(data, network, network->initial_parameters(random), options);
}

/// Fits to several separate logs of one plant, oldest first. No window spans two of them.
template <class Scalar, class Options>
Fitted<Forecaster<Scalar>> fit(std::span<const TimeSeries<Scalar>> logs, Forecasting task, const Options& options) {
  const Stopwatch watch;
  if constexpr (requires { options.completed(task); }) task = options.completed(task);
  Fitted<Forecaster<Scalar>> fitted = fit_signals(Signals<Scalar>(logs, task), options);
  fitted.report.seconds = watch.seconds();
  return fitted;
}
template <class Scalar, class Options>
Fitted<Forecaster<Scalar>> fit(const std::vector<TimeSeries<Scalar>>& logs, const Forecasting& task,
                               const Options& options) {
  return fit(std::span(logs), task, options);
}
template <class Scalar, class Options>
Fitted<Forecaster<Scalar>> fit(const TimeSeries<Scalar>& log, const Forecasting& task, const Options& options) {
  return fit(std::span(&log, 1), task, options);
}

}  // namespace oplearn

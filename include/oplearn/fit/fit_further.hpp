#pragma once

#include <span>

#include "oplearn/fit/simulation.hpp"

namespace oplearn {

struct FurtherForecastOptions {
  double validation_fraction = 0.2;  ///< the end of the new data
  /// L-BFGS, because it improves a model that is already close. A simulator goes through its usual stages instead,
  /// and takes only the seed, the threads and the callback from here.
  TrainOptions training{.optimiser = Optimiser::lbfgs, .iterations = 1000, .learning_rate = 1e-3, .patience = 200};
};

/// Trains a fitted model further on new logs, keeping its architecture and scalers. It keeps the weights that do best
/// on the end of the new data, so it forgets the old data as far as that helps there.
template <class Scalar>
Fitted<Forecaster<Scalar>> fit_further(const Forecaster<Scalar>& model,
                                       std::span<const TimeSeries<std::type_identity_t<Scalar>>> logs,
                                       const FurtherForecastOptions& options = {}) {
  const ThreadScope threads(options.training.threads);
  const Stopwatch watch;
  Signals<Scalar> signals = model.signals_of(logs);
  signals.period = model.period();
  const TrainingWindows<Scalar> data(std::move(signals), model.shape().history, options.validation_fraction,
                                     &model.parts().scalers);
  const auto further = [&] {
    if (const auto* simulator = dynamic_cast<const RecurrentEnsemble<Scalar>*>(model.network().get())) {
      TrainOptions training = SimulationOptions{}.training;
      training.seed = options.training.seed;
      training.progress = options.training.progress;
      return detail::train_simulators(data, simulator->architecture().member, simulator->members(),
                                      model.parts().parameters, training);
    }
    const auto adapted = model.network()->adapted_to(data.all().signals());
    return train_forecaster(data, adapted ? adapted : model.network(), model.parts().parameters, options.training);
  };
  Fitted<Forecaster<Scalar>> fitted = further();
  fitted.report.seconds = watch.seconds();
  return fitted;
}

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_further(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log,
                                       const FurtherForecastOptions& options = {}) {
  return fit_further(model, std::span(&log, 1), options);
}

}  // namespace oplearn

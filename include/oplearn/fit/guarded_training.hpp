// Weight decay helps where outputs are noisy and costs digits where they are exact, so the data decides on it.
#pragma once

#include <iomanip>

#include "oplearn/fit/trainer.hpp"

namespace oplearn::detail {

/// For a stage of a fit that does not move its progress bar, but can be cancelled.
inline ProgressCallback at_fraction(double fraction, const ProgressCallback& callback) {
  if (!callback) return {};
  return [fraction, &callback](Progress progress) {
    progress.fraction = fraction;
    return callback(progress);
  };
}

/// As train(), for outputs of about unit variance. If Adam without weight decay has overfitted, it goes on for half as
/// many steps again with a decay in proportion to the validation loss, and keeps whichever validates better.
template <class Scalar>
FitReport train_against_overfitting(const Network<Scalar>& network, Vector<Scalar>& parameters,
                                    const Samples<Scalar>& training, const Samples<Scalar>& validation,
                                    const TrainOptions& options) {
  FitReport report = train(network, parameters, training, &validation, options);
  if (options.optimiser != Optimiser::adam || options.weight_decay > 0 || options.iterations < 2 ||
      report.stop_reason != StopReason::iteration_limit) {
    return report;
  }
  if (!(report.validation_loss > std::max(1e-3, 1.5 * report.training_loss))) return report;

  TrainOptions again = options;
  again.iterations = options.iterations / 2;
  again.weight_decay = 7e-4 * std::min(1.0, report.validation_loss);
  again.progress = at_fraction(1, options.progress);
  FitReport second = train(network, parameters, training, &validation, again);
  for (Progress& point : second.curve)
    point = {1, report.iterations + point.iteration, point.training_loss, point.validation_loss};
  second.curve.insert(second.curve.begin(), report.curve.begin(), report.curve.end());
  second.iterations += report.iterations;
  second.notes.push_back(text("the network overfitted, so it was trained further with a weight decay of ",
                              std::setprecision(2), again.weight_decay));
  return second;
}

}  // namespace oplearn::detail

#pragma once

#include <span>

#include "oplearn/data/forecast_scores.hpp"
#include "oplearn/data/windows.hpp"
#include "oplearn/models/forecaster.hpp"

namespace oplearn {

/// Sums up the errors of forecasts made at rows of some signals.
template <class Scalar>
class Scorer {
 public:
  Scorer(const Signals<Scalar>& signals, const WindowShape& shape)
      : signals_(signals), shape_(shape), sums_{.outputs = signals.task.outputs} {
    mean_ = sums_.mse = sums_.persistence_mse = sums_.variance = Matrix<double>::Zero(shape.horizon, shape.outputs);
  }

  /// Returns the errors, in the layout of the forecasts.
  Matrix<double> add(std::span<const Index> origins, const Matrix<Scalar>& forecasts) {
    Matrix<double> errors(forecasts.rows(), forecasts.cols());
    for (Index i = 0; i < forecasts.rows(); ++i) {
      const double share = 1 / static_cast<double>(++sums_.forecasts);
      for (Index k = 0; k < shape_.horizon; ++k) {
        for (Index j = 0; j < shape_.outputs; ++j) {
          const double outcome = signals_.measured(origins[i] + k + 1, j);
          const double change = outcome - signals_.measured(origins[i], j);
          const double error = errors(i, k * shape_.outputs + j) = forecasts(i, k * shape_.outputs + j) - outcome;
          sums_.mse(k, j) += error * error;
          sums_.persistence_mse(k, j) += change * change;
          const double deviation = outcome - mean_(k, j);  // Welford's update
          mean_(k, j) += share * deviation;
          sums_.variance(k, j) += deviation * (outcome - mean_(k, j));
        }
      }
    }
    return errors;
  }

  ForecastScores scores() const {
    ForecastScores means = sums_;
    for (Matrix<double>* table : {&means.mse, &means.persistence_mse, &means.variance}) {
      *table /= static_cast<double>(means.forecasts);
    }
    return means;
  }

 private:
  const Signals<Scalar>& signals_;
  WindowShape shape_;
  ForecastScores sums_;
  Matrix<double> mean_;
};

/// Calls use(origins, forecasts) for one block after another, so that memory does not grow with the log.
template <class Scalar, class Use>
void predict_in_blocks(const Forecaster<Scalar>& model, const Signals<Scalar>& signals, const RowSet& origins,
                       const Use& use) {
  const Index block = std::max<Index>((1 << 18) / model.shape().forecast_size(), 256);
  for (Index first = 0; first < origins.size(); first += block) {
    const std::vector<Index> part = origins.list(first, std::min(block, origins.size() - first));
    use(part, model.predict(signals, part));
  }
}

/// Scores the forecasts from the given rows of the signals.
template <class Scalar>
ForecastScores evaluate(const Forecaster<Scalar>& model, const Signals<Scalar>& signals,
const RowSet& origins) {
  Scorer<Scalar> scorer(signals, model.shape());
  predict_in_blocks(model, signals, origins, [&](const auto& part, const auto& forecasts) { scorer.add(part, forecasts); });
  return scorer.scores();
}

/// Scores a forecast from every row of the log that has a whole window and horizon.
template <class Scalar>
ForecastScores evaluate(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log) {
  const Signals<Scalar> signals = model.signals_of({&log, 1});
  return evaluate(model, signals, signals.require_origins(model.shape()));
}

}  // namespace oplearn

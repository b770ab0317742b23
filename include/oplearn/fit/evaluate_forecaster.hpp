#pragma once

#include <array>
#include <span>
#include <vector>

#include "oplearn/data/forecast_scores.hpp"
#include "oplearn/data/windows.hpp"
#include "oplearn/models/forecaster.hpp"

namespace oplearn {

/// Sums up the errors of forecasts made at rows of some signals.
template <class Scalar>
class Scorer {
 public:
  Scorer(const Signals<Scalar>& signals, const WindowShape& shape)
      : signals_(signals), shape_(shape), sums_(Matrix<double>::Zero(shape.forecast_size(), terms)) {}

  void add(std::span<const Index> origins, const Matrix<Scalar>& forecasts) {
    if (count_ == 0 && !origins.empty()) first_ = origins[0];
    count_ += std::ssize(origins);
    constexpr Index piece = 256;
    std::vector<Matrix<double>> parts(divide_up(forecasts.rows(), piece));
    parallel_blocks(forecasts.rows(), piece, [&](Index first, Index count) {
      parts[first / piece] = sums_of(origins.subspan(first, count), view(forecasts).middle_rows(first, count));
    });
    for (const Matrix<double>& part : parts) sums_ += part;
  }

  /// In the layout of the forecasts.
  Matrix<double> errors(std::span<const Index> origins, const Matrix<Scalar>& forecasts) const {
    Matrix<double> all(forecasts.rows(), forecasts.cols());
    std::vector<Scalar> outcome(forecasts.cols());
    for (Index i = 0; i < all.rows(); ++i) {
      signals_.write_outcome(shape_, origins[i], outcome.data());
      for (Index value = 0; value < all.cols(); ++value) all(i, value) = double{forecasts(i, value)} - outcome[value];
    }
    return all;
  }

  ForecastScores scores() const {
    ForecastScores means{.outputs = signals_.task.outputs};
    means.forecasts = count_;
    means.mse = means.persistence_mse = means.variance = Matrix<double>(shape_.horizon, shape_.outputs);
    for (Index value = 0; value < sums_.rows(); ++value) {
      const auto mean = [&](Index term) { return sums_(value, term) / static_cast<double>(count_); };
      means.mse.data()[value] = mean(0);
      means.persistence_mse.data()[value] = mean(1);
      means.variance.data()[value] = std::max(0.0, mean(2) - mean(3) * mean(3));
    }
    return means;
  }

 private:
  /// The squares of the error, the change and the deviation, and the deviation itself. That is taken from the first
  /// outcome, so that a large mean costs the variance no digits.
  static constexpr Index terms = 4;

  Matrix<double> sums_of(std::span<const Index> origins, View<const Scalar> forecasts) const {
    const View<const Scalar> measured = view(signals_.measured);
    Matrix<double> sums(forecasts.cols, terms);
    for (Index value = 0; value < forecasts.cols; ++value) {
      const Index step = 1 + value / shape_.outputs, j = value % shape_.outputs;
      const double reference = measured(first_ + step, j);
      double errors = 0, changes = 0, squares = 0, deviations = 0;
      for (Index i = 0; i < forecasts.rows; ++i) {
        const double outcome = measured(origins[i] + step, j);
        const double error = forecasts(i, value) - outcome, change = outcome - measured(origins[i], j);
        errors += error * error;
        changes += change * change;
        squares += (outcome - reference) * (outcome - reference);
        deviations += outcome - reference;
      }
      std::copy_n(std::array{errors, changes, squares, deviations}.data(), terms, view(sums).row(value));
    }
    return sums;
  }

  const Signals<Scalar>& signals_;
  WindowShape shape_;
  Matrix<double> sums_;  ///< forecast values x terms
  Index count_ = 0, first_ = 0;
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
ForecastScores evaluate(const Forecaster<Scalar>& model, const Signals<Scalar>& signals, const RowSet& origins) {
  Scorer<Scalar> scorer(signals, model.shape());
  predict_in_blocks(model, signals, origins,
                    [&](const auto& part, const auto& forecasts) { scorer.add(part, forecasts); });
  return scorer.scores();
}

/// Scores a forecast from every row of the log that has a whole window and horizon.
template <class Scalar>
ForecastScores evaluate(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log) {
  const Signals<Scalar> signals = model.signals_of({&log, 1});
  return evaluate(model, signals, signals.require_origins(model.shape()));
}

}  // namespace oplearn

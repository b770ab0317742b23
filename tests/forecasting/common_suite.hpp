// What every forecasting model must do. A model's test calls check_forecaster() with options for a quick fit.
#pragma once

#include <thread>

#include "oplearn/fit/fit_further.hpp"
#include "oplearn/io/forecaster_file.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// Three first-order plants around 293, driven by two inputs, and a sensor that is stuck.
inline TimeSeries<double> plant_log(Index rows = 400, std::uint64_t seed = 0) {
  TimeSeries<double> log{{"a", "b", "c", "u", "v", "stuck"}, Matrix<double>(rows, 6), 300};
  Random random(seed);
  Eigen::Array3d state = Eigen::Array3d::Zero();
  for (Index row = 0; row < rows; ++row) {
    const double u = random.normal();
    const double v = random.normal();
    log.values.row(row) << 293 + state.transpose(), u, 50 + v, 7;
    state = Eigen::Array3d(0.3, 0.2, -0.2) * state + Eigen::Array3d(u + 0.5 * std::tanh(v), u - v, v);
  }
  return log;
}

inline const Forecasting plant_task{.outputs = {"a", "b", "c"}, .inputs = {"u", "v", "stuck"}, .horizon = 3};

template <class Scalar>
Matrix<Scalar> all_forecasts(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log) {
  const Signals<Scalar> signals = model.signals_of({&log, 1});
  return model.predict(signals, signals.require_origins(model.shape()).list());
}

/// Per output: the model's squared error over that of persistence.
inline Eigen::ArrayXd skill(const Forecaster<double>& model, const TimeSeries<double>& log) {
  const ForecastScores scores = evaluate(model, log);
  return scores.mse.colwise().sum().array() / scores.persistence_mse.colwise().sum().array();
}

/// Fits plant_task to a log with a seed and a number of threads.
using FitWith = std::function<Fitted<Forecaster<double>>(const TimeSeries<double>&, std::uint64_t, int)>;

inline void check_files_and_types(const Forecaster<double>& model, const TimeSeries<double>& test) {
  const TemporaryFolder folder;
  save(model, folder / "model.safetensors");
  const Forecaster<double> loaded = load_forecaster(folder / "model.safetensors");
  const Matrix<double> forecasts = all_forecasts(model, test);
  CHECK(all_forecasts(loaded, test) == forecasts);
  CHECK(std::abs(forecasts.mean() - 293) < 0.5);
  CHECK(relative_difference(all_forecasts(cast<float>(model), test.cast<float>()), forecasts) < 1e-6);

  // Training further keeps the scalers, and never loses on the rows that it validates on.
  const TimeSeries<double> more = plant_log(200, 5);
  const auto further = fit_further(loaded, more, {.training = {.optimiser = Optimiser::lbfgs, .iterations = 10}});
  CHECK(further.model.parts().scalers.measured.mean == model.parts().scalers.measured.mean);
  CHECK(further.report.validation_loss <= further.report.curve.front().validation_loss);
}

inline void check_calls(const Forecaster<double>& model, const TimeSeries<double>& test) {
  const WindowShape& shape = model.shape();
  const Matrix<double> measured = test.values.topLeftCorner(shape.history + 1, 3);
  Matrix<double> inputs = test.values.topRightCorner(shape.span(), 3);
  const Matrix<double> forecast = model.predict(measured, inputs);
  const Matrix<double> forecasts = all_forecasts(model, test);
  CHECK(forecast.reshaped<Eigen::RowMajor>().transpose() == forecasts.row(0));
  // 0.1 * 3 * 2000 is just above 600, and 0.7 / 7 * 9000 just below 900.
  const std::vector<double> times{300, 0.1 * 3 * 2000, 0.7 / 7 * 9000};
  CHECK(relative_difference(model.predict_at(measured, inputs, times), forecast) < 1e-14);

  CHECK_THROWS_WITH(model.predict_at(measured, inputs, {901}), says("outside the horizon"));
  CHECK_THROWS_WITH(model.predict(measured, inputs.transpose().eval()), says(text("not 3 x ", shape.span())));
  TimeSeries<double> other = test;
  std::reverse(other.names.begin(), other.names.end());
  other.values = test.values.rowwise().reverse();
  CHECK(all_forecasts(model, other) == forecasts);
  other.period = 60;
  CHECK_THROWS_WITH(evaluate(model, other), says("period is 300 s but this log's is 60 s"));

  if (model.network()->causal()) {
    const Matrix<double> between = model.predict_at(measured, inputs, {0, 450, 899});
    inputs.bottomRows(1).array() += 1000;
    CHECK(model.predict(measured, inputs).topRows(2) == forecast.topRows(2));
    CHECK(model.predict_at(measured, inputs, {0, 450, 899}) == between);
  }
  inputs(1, 2) = missing<>;
  CHECK_THROWS_WITH(model.predict(measured, inputs), says("row 1, column 2"));

  std::vector<Matrix<double>> results(4);
  {
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (auto& result : results) threads.emplace_back([&] { result = all_forecasts(model, test); });
    for (auto& thread : threads) thread.join();
  }
  for (const auto& result : results) CHECK(result == forecasts);
}

inline void check_awkward_data(const FitWith& fit_with) {
  const TimeSeries<double> log = plant_log(40);
  const auto gives_numbers = [&](const TimeSeries<double>& data) {
    return all_forecasts(fit_with(data, 0, 1).model, data).allFinite();
  };
  TimeSeries<double> changed = log;
  changed.values(20, 0) = missing<>;
  CHECK(gives_numbers(changed));
  changed.values(20, 3) = infinity<>;
  CHECK_THROWS_WITH(fit_with(changed, 0, 1), says("'u' is infinite in row 20"));
  changed.values = log.values.row(0).replicate(40, 1);
  changed.values.col(0).setZero();
  CHECK(gives_numbers(changed));
  CHECK(gives_numbers(log.slice(0, plant_task.horizon + 1)));
  CHECK_THROWS_WITH(fit_with(log.slice(0, plant_task.horizon), 0, 1), says("too few rows"));
}

/// `random` is whether the seed matters.
inline void check_forecaster(const FitWith& fit_with, bool random) {
  const TimeSeries<double> log = plant_log();
  const TimeSeries<double> test = plant_log(100, 1);
  const Forecaster<double> model = fit_with(log, 0, 1).model;
  const Eigen::ArrayXd usual_skill = skill(model, test);
  CAPTURE(usual_skill);
  CHECK((usual_skill < 0.1).all());

  CHECK(fit_with(log, 0, 2).model.parts().parameters == model.parts().parameters);
  CHECK((fit_with(log, 1, 1).model.parts().parameters != model.parts().parameters) == random);

  // Powers of two near 1e-9, 1e-3, 1e5 and 1e6 change the units and no rounding.
  const auto in_other_units = [](TimeSeries<double> series) {
    series.values *= (Vector<double>(6) << 0x1p-30, 0x1p-10, 0x1p17, 0x1p20, 0x1p20, 0x1p20).finished().asDiagonal();
    return series;
  };
  CHECK(skill(fit_with(in_other_units(log), 0, 1).model, in_other_units(test)).isApprox(usual_skill, 1e-9));

  check_files_and_types(model, test);
  check_calls(model, test);
  check_awkward_data(fit_with);
}

/// For options with a `training` member.
template <class Options>
void check_forecaster(const Options& options) {
  const FitWith fit_with = [&](const TimeSeries<double>& log, std::uint64_t seed, int threads) {
    Options changed = options;
    changed.training.seed = seed;
    changed.training.threads = threads;
    return fit(log, plant_task, changed);
  };
  check_forecaster(fit_with, true);

  Options wild = options;
  wild.training.optimiser = Optimiser::adam;
  wild.training.learning_rate = 1000;
  const auto [model, report] = fit(plant_log(), plant_task, wild);
  CHECK(report.stop_reason == StopReason::diverged);
  CHECK((skill(model, plant_log(100, 1)) < 2).all());
}

}  // namespace oplearn::testing

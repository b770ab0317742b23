#include "forecasting/common_suite.hpp"
#include "oplearn/fit/forecast_baselines.hpp"
#include "oplearn/fit/gradient_check.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// One window through a network.
inline RowVector<double> forecast_of(const Network<double>& network, const Vector<double>& parameters,
                                     const RowVector<double>& window) {
  return run_network(network, parameters, RowSamples<double>(window, Matrix<double>(1, network.sizes().outputs)));
}

TEST_CASE("The baselines' derivatives equal differences", "[baselines]") {
  const WindowShape shape = GENERATE(WindowShape{2, 3, 2, 2, 3}, WindowShape{1, 1, 0, 0, 1});
  const double unit = GENERATE(0.0, 0.4);
  CAPTURE(shape.inputs, unit);
  CHECK(check_gradients(MlpForecast<double>(shape, {{5, 3}, Activation::silu, unit})).worst() < 1e-7);
  CHECK(check_gradients(RnnForecast<double>(shape, {{4}, Activation::tanh, true, unit})).worst() < 1e-7);
  CHECK(check_gradients(RnnForecast<double>(shape, {{3, 2}, Activation::gelu, false, unit}), 3).worst() < 1e-7);
  CHECK(check_gradients(LstmForecast<double>(shape, {{3, 2}, unit})).worst() < 1e-7);
  const DeepONetArchitecture architecture{.hidden = {3}, .trunk_hidden = {4}, .rank = 2, .stacked = unit == 0};
  CHECK(check_gradients(DeepONetForecast<double>(shape, architecture)).worst() < 1e-7);
}

TEST_CASE("The baselines pass the common suite", "[baselines]") {
  const TrainOptions training{.iterations = 250, .learning_rate = 0.03, .batch_size = 64};
  SECTION("mlp") { check_forecaster(MlpForecastOptions{.training = training}); }
  SECTION("rnn") { check_forecaster(RnnForecastOptions{.architecture = {.hidden = {8}}, .training = training}); }
  SECTION("lstm") { check_forecaster(LstmForecastOptions{.architecture = {.hidden = {8}}, .training = training}); }
  SECTION("deeponet") {
    DeepONetForecastOptions options{.training = {.iterations = 500, .learning_rate = 0.03, .batch_size = 64}};
    options.architecture.stacked = GENERATE(false, true);
    options.architecture.hidden = {options.architecture.stacked ? 2 : 16};
    options.architecture.rank = 10;
    check_forecaster(options);
  }
}

TEST_CASE("The DeepONet on a log reads no measurement, and answers between samples", "[baselines]") {
  const TimeSeries<double> log = plant_log(60);
  const Forecaster<double> model = fit(log, plant_task, DeepONetForecastOptions{.training = {.iterations = 20}}).model;
  const Matrix<double> inputs = log.values.topRightCorner(4, 3);
  const Matrix<double> forecast = model.predict(log.values.topLeftCorner(1, 3), inputs);
  CHECK(model.predict(Matrix<double>::Zero(1, 3), inputs) == forecast);
  std::vector<double> times(1500, 450);  // more than one block
  times.back() = 600;
  const Matrix<double> between = model.predict_at(Matrix<double>::Zero(1, 3), inputs, times);
  CHECK(relative_difference(between.bottomRows(1), forecast.row(1)) < 1e-14);
  CHECK(between.row(0) == between.row(1400));
  CHECK(between.row(0) != forecast.row(1));
  CHECK_THROWS_WITH(fit(log, {.outputs = {"a"}, .horizon = 2}, DeepONetForecastOptions{}), says("there are none"));
}

TEST_CASE("An LSTM layer follows its equations", "[baselines]") {
  ParameterLayout layout;
  const Lstm lstm(layout, 2, 3);
  Random random(1);
  const Vector<double> parameters = random.normal_matrix(layout.size(), 1);
  const Matrix<double> x = random.normal_matrix(5, 8);  // four steps
  Matrix<double> actual(5, 12);
  Vector<double> tape(lstm.tape_size(5, 4));
  lstm.forward(parameters.data(), view(x), view(actual), tape.data());

  for (Index row = 0; row < 5; ++row) {
    std::vector<double> cell(3), h(3);
    for (Index t = 0; t < 4; ++t) {
      const std::vector<double> joined = {x(row, 2 * t), x(row, 2 * t + 1), h[0], h[1], h[2], 1};
      for (Index j = 0; j < 3; ++j) {
        const auto sum = [&](Index gate) {
          double z = 0;
          for (Index i = 0; i < 6; ++i) z += joined[i] * parameters(gate * 18 + i * 3 + j);
          return z;
        };
        const auto open = [&](Index gate) { return 1 / (1 + std::exp(-sum(gate))); };
        cell[j] = open(1) * cell[j] + open(0) * std::tanh(sum(3));
        h[j] = open(2) * std::tanh(cell[j]);
        CHECK(std::abs(actual(row, 3 * t + j) - h[j]) < 1e-14);
      }
    }
  }
}

TEST_CASE("An RNN without hidden layers is a difference equation", "[baselines]") {
  // The window is y(-1), y(0), then u(-1) to u(3). A step weighs two outputs and three inputs, and has a bias.
  const WindowShape shape{1, 1, 1, 1, 3};
  const RowVector<double> window{{0.5, 1, 2, -1, 3, 0.25, -2}};
  const Vector<double> weights{{-0.2, 0.9, 0.1, 0.5, 0.3, 0.05}};
  const bool feedthrough = GENERATE(false, true);
  const double unit = GENERATE(0.0, 0.5);
  const RnnForecast<double> network(shape, {.hidden = {}, .feedthrough = feedthrough, .change_unit = unit});
  const RowVector<double> actual = forecast_of(network, weights, window);
  double before = window(0);
  double now = window(1);
  for (Index k = 0; k < 3; ++k) {
    const double rest = 0.9 * now + 0.1 * window(2 + k) + 0.5 * window(3 + k) + (feedthrough ? 0.3 * window(4 + k) : 0);
    const double next = unit == 0 ? -0.2 * before + rest + 0.05 : now - 0.2 * (before - now) + unit * (rest + 0.05);
    before = std::exchange(now, next);
    CHECK(std::abs(actual(k) - now) < 1e-14);
  }
}

TEST_CASE("Networks that run step by step refuse a tape beyond their limit", "[baselines]") {
  const WindowShape shape{1, 1, 1, 5000, 5000};
  CHECK_THROWS_WITH(RnnForecast<double>(shape, {}), says("RNN's step"));
  CHECK_THROWS_WITH(LstmForecast<double>(shape, {.hidden = {512}}), says("LSTM's step"));
  CHECK_THROWS_WITH(LstmForecast<double>(shape, {.hidden = {}}), says("LSTM layers"));
}

}  // namespace oplearn::testing

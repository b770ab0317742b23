#include "common_suite.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/gradient_check.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"
#include "oplearn/problems/test_plants.hpp"

namespace oplearn::testing {

inline const CausalDeepONetOptions quick_default{
    .hidden = {8}, .members = 3, .training = {.iterations = 200, .learning_rate = 3e-2, .batch_size = 32}};

TEST_CASE("The default model's derivatives equal differences, inside and outside the training range", "[default]") {
  const WindowShape shape{.outputs = 2, .measured = 3, .inputs = 2, .history = 2, .horizon = 10};
  const RecurrentBranchArchitecture member{
      .order = 2,
      .hidden = {5},
      .root_hidden = {3},
      .gate = GENERATE(Gate::step, Gate::strict),
      .changes = {RowVector<double>::LinSpaced(3, 0.3, 0.7), RowVector<double>::LinSpaced(2, 0.2, 0.5)}};
  CHECK(check_gradients(RecurrentBranch<double>(shape, member), 3).worst() < 1e-7);
  const RangeFade fade{RowVector<double>::Constant(5, -1), RowVector<double>::Constant(5, 0.8)};
  CHECK(check_gradients(GuardedCausalDeepONet<double>({2, 3, 2, 1, 3}, {{member, 2}, fade}), 3).worst() < 1e-7);
}

TEST_CASE("The default model passes the common suite", "[default]") { check_forecaster(quick_default); }

TEST_CASE("The linear model passes the common suite", "[default]") {
  const FitWith fit_with = [](const TimeSeries<double>& log, std::uint64_t, int threads) {
    return fit(log, plant_task, LinearForecastOptions{.threads = threads});
  };
  check_forecaster(fit_with, false);
}

TEST_CASE("The linear model finds a delay and the plant's exact response", "[default]") {
  TimeSeries<double> log{{"y", "u"}, Random(0).normal_matrix(600, 2)};
  for (Index k = 8; k < 600; ++k) log.values(k, 0) = 0.5 * log.values(k - 1, 0) + 2 * log.values(k - 7, 1) + 1;
  const auto model = fit(log.slice(8, 592), Forecasting{{"y"}, {"u"}, 2}, LinearForecastOptions{}).model;
  REQUIRE(model.shape().history == 6);
  Matrix<double> inputs = Matrix<double>::Zero(9, 1);
  inputs(0) = 1;
  const Matrix<double> forecast = model.predict(Matrix<double>::Constant(7, 1, 2), inputs);
  CHECK(relative_difference(forecast, Eigen::Vector2d(4, 3)) < 1e-6);
}

inline double test_plant_mse(const Forecaster<double>& model, TestPlant plant) {
  return evaluate(model, simulate_test_plant(plant, 1000, 1)).mse.mean();
}

template <class Options>
Forecaster<double> fit_test_plant(TestPlant plant, Index rows, const Options& options) {
  return fit(simulate_test_plant(plant, rows, 0), test_plant_task(plant, 4), options).model;
}

TEST_CASE("With fewer members than folds, the default model still learns, and does not flatter itself", "[default]") {
  CausalDeepONetOptions options = quick_default;
  options.members = GENERATE(1, 2);
  const auto model = fit_test_plant(TestPlant::wiener, 500, options);
  const auto linear = fit_test_plant(TestPlant::wiener, 500, LinearForecastOptions{});
  CHECK(test_plant_mse(model, TestPlant::wiener) < 0.3 * test_plant_mse(linear, TestPlant::wiener));
  // Had a member seen the fold that it forecasts, the held-out error would be too small.
  CHECK(model.parts().held_out.value().scores.mse.mean() > test_plant_mse(model, TestPlant::wiener));
}

TEST_CASE("On a Wiener system, inputs at different times interact only in the default model", "[default]") {
  const auto ours = fit_test_plant(TestPlant::wiener, 500, quick_default);
  const auto published =
      fit_test_plant(TestPlant::wiener, 500, PaperCausalDeepONetOptions{.training = {.iterations = 1000}});
  CHECK(test_plant_mse(ours, TestPlant::wiener) < 0.2 * test_plant_mse(published, TestPlant::wiener));

  // From rest, y_2 = tanh(4 (0.21 u_0 + 0.3 u_1)). A sum over steps has no mixed difference.
  const auto mixed_difference = [](const Forecaster<double>& model) {
    const auto response = [&](double first, double second) {
      Matrix<double> inputs = Matrix<double>::Zero(model.shape().span(), 1);
      inputs.middleRows(model.shape().history, 2) << first, second;
      return model.predict(Matrix<double>::Zero(model.shape().history + 1, 1), inputs)(1);
    };
    return response(0.8, 0.8) - response(0.8, 0) - response(0, 0.8) + response(0, 0);
  };
  CHECK(std::abs(mixed_difference(published)) < 1e-12);
  CHECK(std::abs(mixed_difference(ours) - (std::tanh(1.632) - std::tanh(0.672) - std::tanh(0.96))) < 0.1);
}

TEST_CASE("Gates shut out a controller's answer to an output, and let true feedthrough in", "[default]") {
  const TimeSeries<double> closed_loop = simulate_test_plant(TestPlant::feedback, 600, 0);
  const TimeSeries<double> open_loop = simulate_test_plant(TestPlant::feedback, 1000, 1, true);
  const auto next_step_error = [&](const auto& options) {
    return evaluate(fit(closed_loop, test_plant_task(TestPlant::feedback, 4), options).model, open_loop).mse(0);
  };
  // The disturbance and the sensor's noise alone give 2.7e-3.
  CHECK(next_step_error(quick_default) < 3.1e-3);
  CHECK(next_step_error(LinearForecastOptions{}) > 3.4e-3);
  // The sensor's noise alone gives 1e-4, and the feedthrough left out about 4e-2.
  CHECK(test_plant_mse(fit_test_plant(TestPlant::feedthrough, 300, quick_default), TestPlant::feedthrough) < 3e-4);
}

TEST_CASE("Far from the training data the forecast follows changes alone", "[default]") {
  const auto model = fit_test_plant(TestPlant::wiener, 300, quick_default);
  const Matrix<double> level = Matrix<double>::Constant(model.shape().history + 1, 1, 500);
  const Matrix<double> inputs = Matrix<double>::Constant(model.shape().span(), 1, -200);
  CHECK((model.predict(level, inputs).array() - 500).abs().maxCoeff() < 1e-3);
}

TEST_CASE("A cancelled default fit still gives a model, which beats persistence", "[default]") {
  CausalDeepONetOptions options;
  options.training.progress = [](const Progress&) { return false; };
  const auto [model, report] = fit(plant_log(), plant_task, options);
  CHECK(report.stop_reason == StopReason::cancelled);
  CHECK((skill(model, plant_log(100, 1)) < 0.1).all());
}

TEST_CASE("Several logs of one plant are fitted as well as one", "[default]") {
  std::vector<TimeSeries<double>> logs;
  for (std::uint64_t seed = 2; seed < 12; ++seed) logs.push_back(simulate_test_plant(TestPlant::oscillator, 60, seed));
  const auto model = fit(logs, test_plant_task(TestPlant::oscillator, 4), quick_default).model;
  // Each log starts at rest, so a window across two of them would be far off. The sensor's noise alone gives 1e-4.
  CHECK(test_plant_mse(model, TestPlant::oscillator) < 5e-4);
}

TEST_CASE("Training further learns a plant that has changed, beyond the old range", "[default]") {
  const auto stronger = [](std::uint64_t seed) {
    TimeSeries<double> log = simulate_test_plant(TestPlant::wiener, 600, seed);
    log.values.col(0) = 2 * log.values.col(0).array() + 3;
    return log;
  };
  const auto model = fit_test_plant(TestPlant::wiener, 300, quick_default);
  const auto further =
      fit_further(model, stronger(2), {.training = {.optimiser = Optimiser::lbfgs, .iterations = 300}});
  CHECK(evaluate(further.model, stronger(3)).mse.mean() < 0.05 * evaluate(model, stronger(3)).mse.mean());
}

TEST_CASE("Intervals hold about the stated share of outcomes", "[default]") {
  const auto model = fit_test_plant(TestPlant::noisy, 1000, quick_default);
  const TimeSeries<double> log = simulate_test_plant(TestPlant::noisy, 3000, 1);
  const Matrix<double> forecasts = all_forecasts(model, log);
  const double probability = GENERATE(0.5, 0.9);
  const Matrix<double> widths = model.interval_half_widths(probability);
  for (Index step = 0; step < 4; ++step) {
    const auto outcomes = log.values.col(0).segment(model.shape().history + 1 + step, forecasts.rows());
    const double share = ((forecasts.col(step) - outcomes).array().abs() <= widths(step)).cast<double>().mean();
    CHECK(std::abs(share - probability) < 0.05);
  }
  CHECK_THROWS_WITH(model.interval_half_widths(90), says("between 0 and 1"));
  CHECK_THROWS_WITH(model.interval_half_widths(0.99999), says("held-out forecasts"));
}

TEST_CASE("At time 0 the forecast is the measurement", "[default]") {
  const auto model = fit_test_plant(TestPlant::wiener, 100, quick_default);
  const Matrix<double> measured = Random(0).normal_matrix(model.shape().history + 1, 1);
  const Matrix<double> start = model.predict_at(measured, Matrix<double>::Ones(model.shape().span(), 1), {0});
  CHECK(relative_difference(start, measured.bottomRows(1)) < 1e-15);
}

inline const SimulationOptions quick_simulation{
    .order = 2, .hidden = {8}, .members = 1, .training = {.iterations = 300, .learning_rate = 2e-2, .batch_size = 8}};

TEST_CASE("The simulator passes the common suite", "[default]") {
  SimulationOptions options = quick_simulation;
  options.order = 0;
  options.history = 0;
  options.hidden = {2};
  options.training.iterations = 120;
  check_forecaster(options);
}

TEST_CASE("A simulation follows the plant from inputs alone", "[default]") {
  const auto model =
      fit(simulate_test_plant(TestPlant::wiener, 400, 0), Forecasting{{"y"}, {"u"}}, quick_simulation).model;
  TimeSeries<double> log = simulate_test_plant(TestPlant::wiener, 1003, 1);
  const Matrix<double> outputs = simulate(model, log, 50);
  CHECK(relative_difference(outputs, log.values.col(0).tail(953)) < 0.1);

  log.values.col(0).tail(953).setConstant(missing<>);
  CHECK(simulate(model, log, 50) == outputs);
  CHECK_THROWS_WITH(simulate(model, log, 51), says("row 50 of the warm-up lacks an output"));
  CHECK_THROWS_WITH(simulate(model, log, 3), says("needs at least 9"));
  log.values(700, 2) = missing<>;
  CHECK_THROWS_WITH(simulate(model, log, 50), says("row 700 lacks an input"));
}

TEST_CASE("A forecaster without a state simulates from its own forecasts", "[default]") {
  const auto model = fit_test_plant(TestPlant::oscillator, 1000, LinearForecastOptions{});
  const TimeSeries<double> log = simulate_test_plant(TestPlant::oscillator, 500, 1);
  CHECK(relative_difference(simulate(model, log, 50), log.values.col(0).tail(450)) < 0.02);
}

}  // namespace oplearn::testing

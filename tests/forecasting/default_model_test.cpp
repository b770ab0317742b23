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
  const TimeSeries<double> open_loop = simulate_test_plant(TestPlant::feedback, 1000, 1, true);
  const auto next_step_error = [&](const auto& options) {
    return evaluate(fit_test_plant(TestPlant::feedback, 600, options), open_loop).mse(0);
  };
  // The disturbance and the sensor's noise alone give 2.7e-3.
  CHECK(next_step_error(quick_default) < 4e-3);
  CHECK(next_step_error(LinearForecastOptions{}) > 8e-3);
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

}  // namespace oplearn::testing

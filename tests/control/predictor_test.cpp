#include "control/random_models.hpp"
#include "oplearn/io/default_forecaster_file.hpp"
#include "oplearn/models/forecast_predictor.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

inline constexpr WindowShape predictor_shape{.outputs = 2, .measured = 3, .inputs = 2, .history = 1, .horizon = 18};

/// Central differences of `function` in each value of the window, per unit of that value's scale.
template <class Function>
Matrix<double> window_differences(const RowVector<double>& window, const RowVector<double>& scales,
                                  const Function& function) {
  Matrix<double> columns(function(window).size(), window.size());
  for (Index j = 0; j < window.size(); ++j) {
    RowVector<double> above = window;
    RowVector<double> below = window;
    above(j) += 1e-5 * scales(j);
    below(j) -= 1e-5 * scales(j);
    columns.col(j) = (function(above) - function(below)) / 2e-5;
  }
  return columns;
}

/// Against Forecaster::predict(), which shares only the network's description with the predictor's fast paths.
inline void check_predictor(const Forecaster<double>& model, double spread = 0.7) {
  CAPTURE(model.to_record().get<std::string>("kind"));
  const WindowShape& shape = model.shape();
  const Index size = shape.window_size();
  ForecastPredictor<double> predictor(model);
  const RowVector<double> window = random_window(model, spread);
  const RowVector<double> scales =
      physical_window(model, RowVector<double>::Ones(size)) - physical_window(model, RowVector<double>::Zero(size));
  const auto reference = [&](const RowVector<double>& x) -> Vector<double> {
    return model.predict(measured_of(shape, x), inputs_of(shape, x)).reshaped<Eigen::RowMajor>();
  };

  Vector<double> forecast(shape.forecast_size());
  Matrix<double> jacobian = Matrix<double>::Constant(forecast.size(), size, missing<>);
  REQUIRE(predictor.jacobian(window, forecast, jacobian) == Status::ok);
  CHECK(relative_difference(forecast, reference(window)) < 1e-12);
  const Matrix<double> differences = window_differences(window, scales, reference);
  for (Index i = 0; i < jacobian.rows(); ++i) {
    const double rounding_of_differences = 2e-16 * std::abs(forecast(i)) / 1e-5;
    CHECK((jacobian.row(i).cwiseProduct(scales) - differences.row(i)).norm() <=
          1e-6 * differences.row(i).norm() + rounding_of_differences);
  }
  Index outside_pattern = 0;
  for (Index i = 0; i < jacobian.size(); ++i) {
    outside_pattern += !predictor.in_jacobian(i / size, i % size) && jacobian(i) != 0;
  }
  if (shape.inputs > 0) CHECK(predictor.in_jacobian(0, size - 1) != model.network()->causal());

  Vector<double> weights = Random(6).normal_matrix(forecast.size(), 1);
  for (Index i = 0; i < weights.size(); ++i) weights(i) /= scales(i % shape.outputs);
  Matrix<double> hessian = Matrix<double>::Constant(size, size, missing<>);
  REQUIRE(predictor.hessian(window, weights, hessian) == (predictor.has_hessian() ? Status::ok : Status::unsupported));
  if (predictor.has_hessian()) {
    const Matrix<double> expected = window_differences(window, scales, [&](const RowVector<double>& x) {
      require(predictor.jacobian(x, forecast, jacobian) == Status::ok, "no Jacobian");
      return Vector<double>(weights.transpose().lazyProduct(jacobian).cwiseProduct(scales).transpose());
    });
    for (Index i = 0; i < hessian.size(); ++i) {
      outside_pattern += !predictor.in_hessian(i / size, i % size) && hessian(i) != 0;
      hessian(i) *= scales(i / size) * scales(i % size);
    }
    CHECK(relative_difference(hessian, expected) < 1e-6);
  }
  CHECK(outside_pattern == 0);
}

TEST_CASE("Every forecaster's predictor has derivatives that equal differences", "[predictor]") {
  for (const Forecaster<double>& model : random_forecasters(predictor_shape)) check_predictor(model);
  for (const Forecaster<double>& model : random_forecasters({1, 1, 0, 0, 2})) check_predictor(model);
}

TEST_CASE("The Causal-DeepONet's predictor is exact for every activation and gate", "[predictor]") {
  for (std::size_t i = 0; i < names_of(Activation{}).size(); ++i) {
    CAPTURE(i);
    check_predictor(random_model<CausalDeepONet>(
        {2, 3, 3, 1, 6},
        {.hidden = {9, 5}, .rank = 5, .activation = static_cast<Activation>(i), .gate = static_cast<Gate>(i % 3)}));
  }
  check_predictor(random_model<CausalDeepONet>({1, 1, 9, 0, 2}, {.hidden = {}, .rank = 1}));
}

TEST_CASE("The default model's predictor is exact inside and outside the training range", "[predictor]") {
  const Gate gate = GENERATE(Gate::step, Gate::strict);
  for (const double spread : {0.2, 1.5}) check_predictor(random_default(predictor_shape, gate), spread);
  for (const std::vector<Index>& hidden : {std::vector<Index>{}, {5, 17}}) {
    check_predictor(random_model<RecurrentEnsemble>(predictor_shape, random_ensemble(predictor_shape, gate, hidden)));
  }
}

TEST_CASE("The published network's patterns are block triangular and block diagonal", "[predictor]") {
  const ForecastPredictor<double> predictor(random_model<CausalDeepONet>({1, 1, 1, 0, 2}, {.gate = Gate::strict}));
  std::string jacobian;
  std::string hessian;
  for (Index i = 0; i < 8; ++i) jacobian += predictor.in_jacobian(i / 4, i % 4) ? 'x' : '.';
  for (Index i = 0; i < 16; ++i) hessian += predictor.in_hessian(i / 4, i % 4) ? 'x' : '.';
  CHECK(jacobian == "xx..xxx.");
  CHECK(hessian == "xxx.xx..x.x.....");
}

TEST_CASE("A trunk gives the outputs and their rates between samples", "[predictor]") {
  const int form = GENERATE(0, 1, 2);
  const auto model = form == 2
                         ? random_model<DeepONetForecast>(predictor_shape, {.activation = Activation::silu})
                         : random_model<CausalDeepONet>(predictor_shape, {.gate = form ? Gate::sigmoid : Gate::step});
  ForecastPredictor<double> predictor(model);
  const RowVector<double> window = random_window(model);
  const Matrix<double> expected = model.predict_at(measured_of(predictor_shape, window),
                                                   inputs_of(predictor_shape, window), {130, 129.999, 130.001});
  RowVector<double> outputs(2);
  RowVector<double> rates(2);
  REQUIRE(predictor.predict_at(window, 130, outputs, rates) == Status::ok);
  CHECK(relative_difference(outputs, expected.row(0)) < 1e-12);
  CHECK(relative_difference(rates, (expected.row(2) - expected.row(1)) / 0.002) < 1e-6);
  for (const double time : {-1.0, 1081.0, missing<>}) {
    CHECK(predictor.predict_at(window, time, outputs, rates) == Status::bad_input);
  }
}

TEST_CASE("The light loader reads the default model, and names any other kind", "[predictor]") {
  const TemporaryFolder folder;
  const auto model = random_default(predictor_shape, Gate::step);
  save(model, folder / "model");
  CHECK(encode_record(load_default_forecaster(folder / "model").to_record()) == encode_record(model.to_record()));
  save(random_model<CausalLinear>(predictor_shape, {}), folder / "model");
  CHECK_THROWS_WITH(load_default_forecaster(folder / "model"), says("'linear' model, not the default"));
}

TEST_CASE("A predictor reports bad input and leaves the buffers alone", "[predictor]") {
  const auto model = random_model<CausalDeepONet>(predictor_shape, {.activation = Activation::relu});
  ForecastPredictor<double> predictor(model);
  const RowVector<double> good = random_window(model);
  std::vector<double> forecast(predictor_shape.forecast_size(), 7);
  Matrix<double> wide(forecast.size(), good.size() + 1);
  CHECK(predictor.predict(good.head(5), forecast) == Status::wrong_size);
  CHECK(predictor.predict({nullptr, good.size()}, forecast) == Status::wrong_size);
  CHECK(predictor.jacobian(good, forecast, wide) == Status::wrong_size);
  CHECK(predictor.jacobian(good, forecast, wide.leftCols(good.size())) == Status::wrong_size);
  RowVector<double> window = good;
  for (const double bad : {missing<>, infinity<>}) {
    window(window.size() - 1) = bad;
    CHECK(predictor.predict(window, forecast) == Status::bad_input);
  }
  CHECK(forecast == std::vector<double>(forecast.size(), 7));
  CHECK(predictor.predict(RowVector<double>(1e200 * good), forecast) == Status::overflow);
  CHECK(predictor.predict(good, forecast) == Status::ok);
}

}  // namespace oplearn::testing

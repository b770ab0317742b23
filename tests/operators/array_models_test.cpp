// What the networks on arrays do beyond the common suite.
#include "operators/suite.hpp"
#include "oplearn/io/npy.hpp"

namespace oplearn::testing {

/// Random sums of a few periodic waves, and a nonlocal function of them, at the given points.
inline Functions shifted_waves(Index count, std::uint64_t seed, const Matrix<double>& points) {
  const Matrix<double> amplitudes = Random(seed).normal_matrix(count, 3);
  Matrix<double> inputs(count, points.rows()), outputs(count, points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const auto waves = [&](double shift) {
      const double x = 2 * std::numbers::pi * points(i, 0) + shift;
      const double y = 2 * std::numbers::pi * points(i, points.cols() - 1) + shift;
      return Eigen::Vector3d(std::sin(x), std::cos(y), std::sin(x + y));
    };
    inputs.col(i) = amplitudes.lazyProduct(waves(0));
    outputs.col(i) = amplitudes.lazyProduct(waves(-1));
  }
  return {inputs, points, outputs, {.input_shapes = {grid_shape(points)}}};
}

/// Points at i / size along each axis.
inline Matrix<double> periodic_grid(const Shape& shape) {
  Matrix<double> points = unit_grid(shape);
  for (Index a = 0; a < points.cols(); ++a) points.col(a) *= 1 - 1 / static_cast<double>(shape[a]);
  return points;
}

inline FnoOptions periodic_fno() {
  return {.channels = 8, .layers = 1, .modes = 3, .padding = 0, .training = brief_training(0, 800)};
}

inline double error_of(const OperatorModel<double>& model, const Functions& data) {
  return evaluate(model, data).error.mean;
}

TEST_CASE("an FNO predicts at finer and coarser resolutions, on one axis and on two") {
  const bool two = GENERATE(false, true);
  const auto at = [&](Index first, Index second) { return periodic_grid(two ? Shape{first, second} : Shape{second}); };
  const auto model = fit(shifted_waves(40, 1, at(7, 9)), periodic_fno()).model;
  CHECK(error_of(model, shifted_waves(5, 2, at(7, 9))) < 0.02);
  // A finer grid reaches past the last training point. Points taken to lie elsewhere would give 0.4.
  CHECK(error_of(model, shifted_waves(5, 2, at(29, 47))) < 0.05);
  CHECK(error_of(model, shifted_waves(5, 2, at(5, 7))) < 0.02);
  // More queries than are answered in one piece.
  CHECK(error_of(model, shifted_waves(1, 2, at(150, two ? 130 : 17001))) < 0.05);

  // Without coordinates, a grid of twice the size is taken to hold the training grid.
  const auto without_coordinates = [](Functions data) {
    data.queries = unit_grid(data.output_shape());
    return data;
  };
  const auto plain = fit(without_coordinates(shifted_waves(40, 1, at(7, 9))), periodic_fno()).model;
  CHECK(error_of(plain, without_coordinates(shifted_waves(5, 2, at(14, 18)))) < 0.05);
}

TEST_CASE("an LNO predicts at another resolution, on one axis and on two") {
  const bool two = GENERATE(false, true);
  const auto at = [&](Index first, Index second) { return periodic_grid(two ? Shape{first, second} : Shape{second}); };
  const LnoOptions options{.channels = 4, .poles = 2, .head = 16, .training = brief_training(0, 300)};
  const auto model = fit(shifted_waves(40, 1, at(7, 9)), options).model;
  const double known = error_of(model, shifted_waves(5, 2, at(7, 9)));
  CHECK(known < 0.4);  // no pointwise map gets below 0.8
  CHECK(error_of(model, shifted_waves(5, 2, at(11, 17))) < known + 0.15);
}

TEST_CASE("an initial state maps to a space-time field, with time as channels or as an axis, in either order") {
  const bool time_first = GENERATE(false, true);
  const auto decaying = [&](std::uint64_t seed, Index points) {
    const Functions line = shifted_waves(30, seed, periodic_grid({points}));
    const Vector<double> times = Vector<double>::LinSpaced(4, 0, 1);
    const Vector<double> places = line.queries;
    Matrix<double> outputs(30, 4 * points);
    for (Index i = 0; i < outputs.cols(); ++i) {
      outputs.col(i) =
          line.outputs.col(time_first ? i % points : i / 4) * (1 - times[time_first ? i / points : i % 4] / 2);
    }
    return Functions(line.inputs, time_first ? grid_points({times, places}) : grid_points({places, times}), outputs);
  };
  FnoOptions options = periodic_fno();
  options.all_axes = GENERATE(false, true);
  const auto [model, report] = fit(decaying(1, 9), options);
  CHECK_THAT(report.notes.back(), says(options.all_axes ? "1 input and 1 output" : "1 input and 4 output"));
  CHECK(error_of(model, decaying(2, 9)) < 0.1);
  CHECK(error_of(model, decaying(2, 14)) < 0.1);
}

TEST_CASE("field models refuse what they cannot do, with the reason") {
  Functions data = shifted_waves(10, 1, periodic_grid({15}));
  CHECK_THROWS_WITH(fit(data, FnoOptions{.modes = 9}), says("15 points has 1 to 8"));
  CHECK_THROWS_WITH(fit(data, FnoOptions{.channels = 0}), says("channels is 0"));
  CHECK_THROWS_WITH(fit(data, LnoOptions{.poles = 0}), says("poles is 0"));
  const Functions finer = shifted_waves(2, 1, periodic_grid({20}));
  CHECK_THROWS_WITH(evaluate(fit(data, LstmOptions{.training = {.iterations = 0}}).model, finer), says("needs 15"));
  data.queries = data.queries.cwiseAbs2();
  CHECK_THROWS_WITH(evaluate(fit(data, FnoOptions{.training = {.iterations = 0}}).model, finer), says("needs 15"));
  std::swap(data.queries(3), data.queries(9));
  CHECK_THROWS_WITH(fit(data, FnoOptions{}), says("scattered"));
}

TEST_CASE("ridge regression's leave-one-out errors are those of fits without each row") {
  Random random(1);
  const Matrix<double> x = random.normal_matrix(12, 3);
  const Matrix<double> y = x.leftCols(2) + 0.5 * random.normal_matrix(12, 2);
  const Vector<double> weights = random.normal_matrix(12, 1).array().abs() + 0.5;
  const RidgeFit ridge = ridge_regression(x, y, weights, 12, 1e-12);
  Matrix<double> design = padded(x, 12, 4);
  design.col(3).setOnes();
  const auto normal = [&](const Vector<double>& w, const Matrix<double>& right) -> Matrix<double> {
    return design.transpose().lazyProduct(w.cwiseAbs2().asDiagonal() * right);
  };
  // The solution satisfies X'W(Y - X B) = ridge B, which tells the ridge.
  const Matrix<double> pull = normal(weights, y - product(design, ridge.solution));
  const double chosen = pull(0, 0) / ridge.solution(0, 0);
  CHECK(chosen > 0);
  CHECK((pull - padded(chosen * ridge.solution.topRows(3), 4, 2)).norm() < 1e-10);
  for (Index i = 0; i < 12; ++i) {
    Vector<double> others = weights;
    others[i] = 0;
    Matrix<double> gram = normal(others, design);
    gram.diagonal().head(3).array() += chosen;
    const Matrix<double> refitted = solve_shifted(gram, 0, normal(others, y));
    const auto miss = [&](Index k) { return y(i, k) - design.row(i).dot(refitted.col(k)); };
    CHECK(std::abs(ridge.errors[i] - weights[i] * std::hypot(miss(0), miss(1))) < 1e-6);
  }
}

TEST_CASE("the linear model is exact on a linear operator, with fewer or more sensors than functions") {
  const Matrix<double> points = periodic_grid({GENERATE(9, 200)});
  CHECK(error_of(fit(shifted_waves(20, 1, points), LinearOptions{}).model, shifted_waves(5, 2, points)) < 1e-10);
}

TEST_CASE("a linear model of few sensors keeps few modes, and is the regression on all noisy outputs") {
  Random random(1);
  const Matrix<double> inputs = random.normal_matrix(40, 6);
  const Matrix<double> outputs = product(inputs, random.normal_matrix(6, 90)) + 3 * random.normal_matrix(40, 90);
  const Functions data(inputs, unit_grid({90}), outputs);
  const auto [model, report] = fit(data, LinearOptions{});
  const ArrayNetworkParts<double>& parts = model.as<ArrayNetwork<double>>()->parts();
  CHECK(parts.dense->basis.cols() == 7);

  Matrix<double> x = inputs, y = outputs;
  parts.inputs.apply(x.data(), x.data(), x.size());
  parts.outputs.apply(y.data(), y.data(), y.size());
  const Vector<double> weights = detail::ArrayTraining<double>(data, 0, {}).weights.transpose();
  const RidgeFit ridge = ridge_regression(x, y, weights, 40, detail::smallest_ridge<double>);
  x.conservativeResizeLike(Matrix<double>::Ones(40, 7));
  Matrix<double> expected = product(x, ridge.solution);
  parts.outputs.undo(expected.data(), expected.data(), expected.size());
  CHECK(relative_difference(model.predict(inputs), expected) < 1e-12);
  CHECK(std::abs(report.validation_loss / ridge.mean_square() - 1) < 1e-12);
}

TEST_CASE("a DeepONet keeps its trunk for smooth outputs, and takes their modes for rough ones") {
  const auto basis_for = [](const Functions& data) {
    const auto model =
        fit(data, DeepONetOptions{.hidden = {16}, .trunk_hidden = {32}, .training = brief_training()}).model;
    CHECK(error_of(model, data) < 0.01);
    return model.as<ArrayNetwork<double>>()->parts().has_trunk() ? Basis::trunk : Basis::pod;
  };
  Functions data = smooth_functions(60, 1, 16, 100);
  CHECK(basis_for(data) == Basis::trunk);
  data.outputs = scaled_columns(data.outputs, Random(1).normal_matrix(1, 100));
  CHECK(basis_for(data) == Basis::pod);
}

TEST_CASE("a saved network trains further with its scalers, and does not get worse") {
  FnoOptions options = periodic_fno();
  options.training.iterations = 0;
  const Functions test = shifted_waves(5, 3, periodic_grid({9}));
  const auto start = operator_from_record(fit(shifted_waves(40, 1, test.queries), options).model.to_record());
  const Functions more = shifted_waves(40, 2, test.queries);
  const auto trained = fit_further(start, more, {.training = brief_training()}).model;
  CHECK(error_of(trained, test) < 0.1 * error_of(start, test));
  CHECK(trained.as<ArrayNetwork<double>>()->parts().inputs.scale ==
        start.as<ArrayNetwork<double>>()->parts().inputs.scale);

  const auto [kept, report] = fit_further(trained, more, {.training = {.learning_rate = 1000}});
  CHECK(report.stop_reason == StopReason::diverged);
  CHECK(kept.predict(test.inputs) == trained.predict(test.inputs));
  CHECK_THROWS_WITH(fit_further(start, smooth_functions(10, 1, 9, 5)), says("9 training queries"));
}

TEST_CASE("a network that overfits noisy outputs is trained further with weight decay, and only then") {
  DeepONetOptions options{.hidden = {32},
                          .trunk_hidden = {16},
                          .rank = 16,
                          .joint = true,
                          .validation_fraction = 0.3,
                          .training = brief_training(0, 1000)};
  Functions data = smooth_functions(30, 1);
  CHECK(fit(data, options).report.iterations == 1000);
  Random random(1);
  data.inputs += 0.3 * random.normal_matrix(30, 16);
  const FitReport guarded = fit(data, options).report;
  CHECK(guarded.iterations == 1500);
  CHECK_THAT(join(guarded.notes), says("weight decay"));
  options.training.weight_decay = 1e-300;
  CHECK(guarded.validation_loss <= fit(data, options).report.validation_loss);
}

TEST_CASE("networks on arrays take every optimiser, and stop when they are told to") {
  const Functions data = smooth_functions(20, 1, 4, 4);
  const TrainOptions training{.optimiser = GENERATE(Optimiser::lbfgs, Optimiser::levenberg_marquardt),
                              .iterations = 40};
  CHECK(error_of(fit(data, FnoOptions{.channels = 2, .layers = 1, .training = training}).model, data) < 0.1);
  DeepONetOptions options{.hidden = {4}, .trunk_hidden = {4}, .rank = 3, .joint = true, .training = training};
  CHECK(error_of(fit(data, options).model, data) < 0.1);

  options.joint = GENERATE(false, true);
  int calls = 0;
  options.training.progress = [&](const Progress&) { return ++calls < 1; };
  const auto [model, report] = fit(data, options);
  CHECK(report.stop_reason == StopReason::cancelled);
  CHECK(calls == 1);
  CHECK(model.predict(data.inputs).allFinite());
}

TEST_CASE("the default DeepONet learns the antiderivative to 6e-3, with a trunk") {
  const auto folder = public_data("operators/antiderivative");
  if (!folder) return;
  const auto part = [&](const std::string& name) {
    return Functions(read_npy(*folder / (name + "_inputs.npy")).values, read_npy(*folder / "queries.npy").values,
                     read_npy(*folder / (name + "_outputs.npy")).values);
  };
  const auto model = fit(part("train"), DeepONetOptions{}).model;
  CHECK(model.as<ArrayNetwork<double>>()->parts().has_trunk());
  CHECK(error_of(model, part("test")) < 6e-3);
}

}  // namespace oplearn::testing

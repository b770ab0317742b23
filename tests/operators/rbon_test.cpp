#include "operators/suite.hpp"
#include "oplearn/problems/burgers.hpp"

namespace oplearn::testing {

inline const RbonParameters<double>& rbon_of(const OperatorModel<double>& model) {
  return model.as<Rbon<double>>()->parameters();
}

inline Functions few_burgers(Index count, double low, double high, bool polynomial = false) {
  return burgers_problem(Vector<double>::LinSpaced(count, low, high), {.polynomial = polynomial},
                         grid_points({Vector<double>::LinSpaced(9, 0.1, 0.9), Vector<double>::LinSpaced(5, 0.1, 0.5)}));
}

/// A damped oscillation that depends on the first two of some independent inputs.
inline Functions oscillations(Index count, Index sensors, std::uint64_t seed) {
  Matrix<double> inputs(count, sensors), outputs(count, 10);
  Random random(seed);
  for (Index j = 0; j < count; ++j) {
    for (double& value : inputs.row(j)) value = random.uniform(-1, 1);
    for (Index i = 0; i < 10; ++i)
      outputs(j, i) = std::exp(0.1 * double(i) * inputs(j, 0)) * std::cos(0.2 * double(i) * (2 + inputs(j, 1)));
  }
  return {inputs, unit_grid({10}), outputs};
}

inline Functions affine_functions(const Matrix<double>& inputs) {
  return {inputs, unit_grid({9}), product(inputs, Random(9).normal_matrix(inputs.cols(), 9)).array() + 3};
}

TEST_CASE("the default RBON is exact on a linear operator, far outside its training range too") {
  const auto model = fit(affine_functions(Random(1).normal_matrix(40, 12)), RbonOptions{}).model;
  CHECK(rbon_of(model).branch.gaussians.size() == 0);
  CHECK(evaluate(model, affine_functions(100 * Random(2).normal_matrix(10, 12))).error.worst < 1e-13);
  const auto single = fit(affine_functions(Random(1).normal_matrix(40, 12)).cast<float>(), RbonOptions{}).model;
  CHECK(evaluate(single, affine_functions(Random(2).normal_matrix(10, 12)).cast<float>()).error.worst < 1e-5);
}

TEST_CASE("the default RBON learns Burgers' equation, and reports how new an input is") {
  const auto model = fit(few_burgers(150, 0.1, 5), RbonOptions{}).model;
  const Functions inside = few_burgers(37, 0.2, 4.9);
  const Functions polynomial = few_burgers(5, 3.5, 4.5, true);
  const Functions larger = few_burgers(5, 5.5, 7);
  CHECK(evaluate(model, inside).error.mean < 1e-5);
  CHECK(evaluate(model, polynomial).error.mean < 5e-3);
  CHECK(evaluate(model, larger).error.mean < 1e-2);
  CHECK(model.novelty(inside.inputs).maxCoeff() < 1);
  CHECK(model.novelty(polynomial.inputs).minCoeff() > 1);
  CHECK(model.novelty(larger.inputs).minCoeff() > 10);
}

TEST_CASE("the default RBON averages noise away, and its leave-one-out error is honest") {
  Functions noisy = oscillations(200, 2, 1);
  Functions test = oscillations(200, 2, 2);
  noisy.outputs += 0.1 * Random(3).normal_matrix(200, 10);
  const auto [model, report] = fit(noisy, RbonOptions{});
  CHECK(evaluate(model, test).error.mean < 0.05);
  test.outputs += 0.1 * Random(4).normal_matrix(200, 10);
  CHECK(std::abs(evaluate(model, test).error.mean / std::sqrt(report.validation_loss) - 1) < 0.15);
}

TEST_CASE("the default RBON finds the inputs that matter, whatever their units") {
  Functions data = oscillations(200, 6, 1);
  data.inputs.col(0) = 1e-6 * data.inputs.col(0).array() + 5;
  data.inputs.col(3) *= 1e5;
  CHECK(evaluate(fit(data.slice(0, 150), RbonOptions{}).model, data.slice(150, 50)).error.mean < 1e-3);
}

TEST_CASE("the default RBON stays accurate where its Gaussians reproduce the linear terms") {
  const auto seed = GENERATE(4, 6);  // normal equations that are singular to rounding
  const Matrix<double> inputs = Random(seed).normal_matrix(250, 3).array().sin();
  const Functions data(inputs, unit_grid({8}), product(inputs, Random(seed, 1).normal_matrix(3, 8)).array().exp());
  CHECK(evaluate(fit(data, RbonOptions{}).model, data).error.mean < 1e-4);
}

TEST_CASE("leave-one-out errors in closed form equal those of fits that leave one out") {
  const Functions data = oscillations(12, 2, 1);
  const detail::SearchData search{data.inputs, data.outputs, RowVector<double>::LinSpaced(12, 0.5, 2)};
  const auto kernel = [](const Matrix<double>& a, const Matrix<double>& b) {
    return detail::gaussians_of(squared_distances(a, transpose_of(b)), 0.8);
  };
  const double closed = detail::KernelRegression(kernel(data.inputs, data.inputs), 0.01, search).errors[11];
  const detail::SearchData rest = search.head(11);
  Matrix<double> system = kernel(rest.coordinates, rest.coordinates).array() + 1e6;  // a nearly free constant
  system.diagonal() += 0.01 * rest.weights.cwiseAbs2().cwiseInverse().transpose();
  const Matrix<double> upper = cholesky(system);
  Matrix<double> coefficients = rest.targets;
  solve_transposed(view(upper), view(coefficients));
  solve_upper(view(upper), view(coefficients));
  const Matrix<double> row = kernel(data.inputs.bottomRows(1), rest.coordinates).array() + 1e6;
  CHECK(std::abs(2 * (product(row, coefficients) - data.outputs.bottomRows(1)).norm() / closed - 1) < 1e-5);
}

TEST_CASE("a saved RBON learns new ranges and new directions without forgetting the old ones") {
  Functions first = few_burgers(40, 0.1, 1);
  // Other rounding, as on another processor, must not matter.
  first.inputs.array() *= 1 + 2e-16 * Random(GENERATE(range(0, 12))).normal_matrix(40, first.inputs.cols()).array();
  auto model = fit(first, RbonOptions{}).model;
  const Functions test = few_burgers(37, 0.2, 2.9);
  const RowVector<double> scale = rbon_of(model).branch.span->scale;
  REQUIRE(evaluate(model, test).error.mean > 1e-3);
  for (const double low : {1.0, 2.0}) {
    model = update(operator_from_record(model.to_record()), few_burgers(40, low, low + 1)).model;
  }
  CHECK(evaluate(model, test).error.mean < 1e-5);
  model = update(model, few_burgers(40, 2, 3, true)).model;
  CHECK(evaluate(model, few_burgers(7, 2.1, 2.9, true)).error.mean < 1e-5);
  CHECK(evaluate(model, test).error.mean < 1e-7);
  CHECK(rbon_of(model).branch.span->scale == scale);
  CHECK(rbon_of(model).memory->functions == 160);
  CHECK_THROWS_WITH(update(model, smooth_functions(5, 1)), says("16 input values"));
}

TEST_CASE("the default RBON takes no more centres than there are distinct functions") {
  const Functions data = smooth_functions(4, 1).select({0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3});
  const auto variant = GENERATE(RbonVariant::rbon, RbonVariant::nrbon, RbonVariant::frbon);
  const auto model = fit(data, RbonOptions{.variant = variant, .branch_size = 10}).model;
  CHECK(rbon_of(model).branch.gaussians.size() <= 4);
  CHECK(evaluate(model, data).error.worst < 1e-3);
}

TEST_CASE("streamed functions average out noise while the model stays the same size") {
  const auto noisy = [](std::uint64_t seed) {
    Functions data = oscillations(100, 2, seed);
    data.outputs += 0.05 * Random(seed, 1).normal_matrix(100, 10);
    return data;
  };
  auto model = fit(noisy(0), RbonOptions{.branch_size = 25}).model;
  const double before = evaluate(model, oscillations(100, 2, 99)).error.mean;
  for (std::uint64_t batch = 1; batch < 20; ++batch) model = update(model, noisy(batch)).model;
  CHECK(evaluate(model, oscillations(100, 2, 99)).error.mean < 0.5 * before);
  CHECK(rbon_of(model).branch.gaussians.size() <= 25);
}

TEST_CASE("an RBON with far more outputs than features fits and learns on as one with few") {
  const auto spread = [](const Functions& data) {  // to a few places among many that are zero
    Matrix<double> outputs = Matrix<double>::Zero(data.functions(), 1400);
    for (Index i = 0; i < 10; ++i) outputs.col(128 * i) = data.outputs.col(i);
    return Functions(data.inputs, unit_grid({1400}), outputs);
  };
  const Functions first = oscillations(80, 3, 1), second = oscillations(60, 3, 2), test = oscillations(50, 3, 3);
  auto wide = fit(spread(first), RbonOptions{}).model;
  REQUIRE(rbon_of(wide).branch.features() >= 64);
  // The same settings and centres, with the places that are not zero alone.
  RbonParameters<double> parameters = rbon_of(wide);
  for (Index i = 0; i < 10; ++i) parameters.basis.col(i) = parameters.basis.col(128 * i);
  parameters.basis.conservativeResize(Eigen::NoChange, 10);
  parameters.degrees.clear();
  OperatorModel<double> narrow(
      std::make_shared<const Rbon<double>>(RbonVariant::rbon, Sampling<double>::of(first), parameters));
  CHECK(evaluate(wide, spread(first)).error.mean < 1e-4);
  CHECK(evaluate(wide, spread(test)).error.mean < 2 * evaluate(fit(first, RbonOptions{}).model, test).error.mean);
  wide = update(wide, spread(second)).model;
  narrow = update(narrow, second).model;
  CHECK(rbon_of(wide).basis.rows() <= 10);
  const Functions answers(test.inputs, test.queries, narrow.predict(test.inputs));
  CHECK(evaluate(wide, spread(answers)).error.mean < 0.05 * evaluate(narrow, test).error.mean);
}

TEST_CASE("a basis too large for the cache gives the plain product, for one function and for many") {
  const auto small = fit(affine_functions(Random(1).normal_matrix(40, 20)), RbonOptions{}).model;
  RbonParameters<double> parameters = rbon_of(small);
  const Matrix<double> spread = Random(2).normal_matrix(9, 30011);
  parameters.branch.mixing = 0.5 * parameters.branch.mixing.replicate(1, 2).eval();
  parameters.basis = product(parameters.basis.replicate(2, 1), spread);
  REQUIRE(parameters.basis.size() > 1 << 19);
  const Sampling<double> sampling{small.training().layout, unit_grid({spread.cols()})};
  const OperatorModel<double> large(std::make_shared<const Rbon<double>>(RbonVariant::rbon, sampling, parameters));
  const Matrix<double> inputs = Random(3).normal_matrix(60, 20), all = large.predict(inputs);
  CHECK(relative_difference(all, product(small.predict(inputs), spread)) < 1e-13);
  CHECK((large.predict(inputs.bottomRows(1)) == all.bottomRows(1)));
}

TEST_CASE("many queries are answered in blocks, with the same values") {
  const auto model = fit(affine_functions(Random(1).normal_matrix(20, 3)), RbonOptions{}).model;
  const Matrix<double> input = Random(2).normal_matrix(1, 3);
  const Matrix<double> queries = unit_grid({40001});
  const Matrix<double> all = model.predict(input, queries);
  CHECK(all.rightCols(5) == model.predict(input, queries.bottomRows(5)));
  CHECK(std::abs(all(0, 20000) - model.predict(input)(0, 4)) < 1e-13);
}

TEST_CASE("a cancelled RBON fit returns the best model so far") {
  const Functions data = smooth_functions(40, 1);
  for (const bool paper : {false, true}) {
    const auto [model, report] =
        fit(data, RbonOptions{.paper = paper, .progress = [](const Progress& at) { return at.iteration < 3; }});
    CHECK(report.stop_reason == StopReason::cancelled);
    CHECK(report.iterations == 3);
    CHECK(evaluate(model, data).error.mean < 0.1);
  }
}

}  // namespace oplearn::testing

#include "oplearn/core/random.hpp"
#include "oplearn/optim/adam.hpp"
#include "oplearn/optim/lbfgs.hpp"
#include "oplearn/optim/levenberg_marquardt.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// Rosenbrock's valley times a scale. Its minimum is 0, at (1, 1).
struct Valley final : Objective<double> {
  double scale = 1;

  double value(const Vector<double>& p) override {
    return scale * (100 * std::pow(p(1) - p(0) * p(0), 2) + std::pow(1 - p(0), 2));
  }
  double value_and_gradient(const Vector<double>& p, Vector<double>& gradient) override {
    const double wall = p(1) - p(0) * p(0);
    gradient = scale * Vector<double>{{-400 * wall * p(0) - 2 * (1 - p(0)), 200 * wall}};
    return value(p);
  }
};

/// Residuals A w - b, where rows holds [A b].
struct RidgeProblem final : LeastSquaresObjective<double> {
  Matrix<double> rows;

  Index size() const { return rows.cols() - 1; }
  Index residual_count() const override { return rows.rows(); }
  double weight_decay() const override { return 0.01; }
  Vector<double> residuals(const Vector<double>& w) const { return rows.leftCols(size()) * w - rows.col(size()); }
  double value(const Vector<double>& w) override {
    return residuals(w).array().square().mean() + weight_decay() * w.squaredNorm();
  }
  double value_and_gradient(const Vector<double>& w, Vector<double>& gradient) override {
    gradient = 2 * (rows.leftCols(size()).transpose() * residuals(w) / rows.rows() + weight_decay() * w);
    return value(w);
  }
  void linearise(const Vector<double>& w, const RowConsumer& consume) override {
    Matrix<double> linearised = rows;
    linearised.col(size()) = residuals(w);
    consume(view(linearised).middle_rows(0, 7));
    consume(view(linearised).middle_rows(7, rows.rows() - 7));
  }
};

TEST_CASE("Adam takes the steps of its published algorithm", "[optim]") {
  Valley valley;
  Vector<double> parameters = Vector<double>{{-1.2, 1.0}};
  Vector<double> expected = parameters;
  Eigen::ArrayXd m = Eigen::ArrayXd::Zero(2);
  Eigen::ArrayXd v = m;
  Adam<double> adam(2);
  for (int t = 1; t <= 50; ++t) {
    adam.step(valley, parameters, 0.01);
    Vector<double> g;
    valley.value_and_gradient(expected, g);
    m = 0.9 * m + 0.1 * g.array();
    v = 0.999 * v + 0.001 * g.array().square();
    expected.array() -= 0.01 * (m / (1 - std::pow(0.9, t))) / ((v / (1 - std::pow(0.999, t))).sqrt() + 1e-8);
  }
  CHECK(relative_difference(parameters, expected) < 1e-12);
}

TEST_CASE("L-BFGS reaches the floor of Rosenbrock's valley at any scale, and then stops", "[optim]") {
  Valley valley;
  valley.scale = GENERATE(1.0, 1e-8 / 24.2, 1e12);
  Vector<double> parameters = Vector<double>{{-1.2, 1.0}};
  Lbfgs<double> lbfgs(valley, parameters);
  int steps = 0;
  while (steps < 200 && lbfgs.step(parameters)) ++steps;
  CHECK(steps < 200);
  CHECK(relative_difference(parameters, Vector<double>{{1.0, 1.0}}) < 1e-10);
}

TEST_CASE("Levenberg-Marquardt solves ridge regression, in the primal and the dual", "[optim]") {
  RidgeProblem problem;
  problem.rows = Random(3).normal_matrix(GENERATE(60, 700), 131);
  Vector<double> parameters = Vector<double>::Ones(130);
  LevenbergMarquardt<double> marquardt(problem, parameters);
  int steps = 0;
  while (steps < 30 && marquardt.step(parameters)) ++steps;
  CHECK(steps < 30);
  Vector<double> gradient;
  problem.value_and_gradient(parameters, gradient);
  CHECK(gradient.norm() < 1e-7);
}

}  // namespace oplearn::testing

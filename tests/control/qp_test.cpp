#include "oplearn/control/qp.hpp"

#include "oplearn/core/random.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// Boxes, differences of neighbours, and soft dense rows: as in a plan, many sets of them depend on each other.
inline Qp random_qp(Index size, Random& random, double curvature) {
  Qp qp(size, 3 * size - 1);
  const Matrix<double> root = random.normal_matrix(size / 2, size);
  qp.hessian = root.transpose().lazyProduct(root);
  qp.hessian.diagonal().array() += curvature;
  qp.gradient = 10 * random.normal_matrix(size, 1);
  for (Index i = 0; i < size; ++i) {
    qp.rows(i, i) = qp.upper(i) = 1;
    qp.lower(i) = -1;
    qp.rows.row(size + i) = random.normal_matrix(1, size);
    (i % 2 == 0 ? qp.upper : qp.lower)(size + i) = random.normal();
    qp.softness(size + i) = 0.01;
    if (i == 0) continue;
    const Index row = 2 * size + i - 1;
    qp.rows(row, i) = 1;
    qp.rows(row, i - 1) = -1;
    qp.lower(row) = -(qp.upper(row) = 0.5);
  }
  return qp;
}

/// Hildreth's method, which maximises the dual in one multiplier at a time.
inline Vector<double> solve_by_hildreth(const Qp& qp) {
  Matrix<double> inverse = qp.hessian;
  for (Index i = 0; i < inverse.rows(); ++i) {  // Gauss-Jordan, in place
    const double pivot = std::exchange(inverse(i, i), 1);
    inverse.row(i) /= pivot;
    for (Index j = 0; j < inverse.rows(); ++j) {
      if (j != i) inverse.row(j) -= std::exchange(inverse(j, i), 0) * inverse.row(i);
    }
  }
  const Matrix<double> directions = qp.rows.lazyProduct(inverse);
  RowVector<double> x = -qp.gradient.transpose().lazyProduct(inverse);
  Vector<double> multipliers = Vector<double>::Zero(qp.rows.rows());
  for (double change = 1; change > 1e-11;) {
    change = 0;
    for (Index i = 0; i < multipliers.size(); ++i) {
      const double own = directions.row(i).dot(qp.rows.row(i));
      const double without = qp.rows.row(i).dot(x) + own * multipliers(i);
      const double next = (without - std::clamp(without, qp.lower(i), qp.upper(i))) / (own + qp.softness(i));
      x -= (next - multipliers(i)) * directions.row(i);
      change = std::max(change, std::abs(next - std::exchange(multipliers(i), next)));
    }
  }
  return x.transpose();
}

TEST_CASE("The QP solver agrees with Hildreth's method, from any guess", "[qp]") {
  Random random(3);
  for (Index trial = 0; trial < 24; ++trial) {
    CAPTURE(trial);
    const Qp qp = random_qp(1 + trial % 12, random, 1);
    const Vector<double> expected = solve_by_hildreth(qp);
    QpSolver solver(qp);
    for (const std::string guess : {"none", "the solution", "random"}) {
      for (int& side : solver.sides) side = guess == "random" ? static_cast<int>(random.below(3)) - 1 : side;
      REQUIRE(solver.solve(qp));
      CHECK(relative_difference(solver.solution(), expected) < 1e-7);
    }
  }
}

TEST_CASE("The QP solver keeps the hard rows of nearly linear programs", "[qp]") {
  Random random(4);
  for (Index trial = 0; trial < 40; ++trial) {
    CAPTURE(trial);
    const Qp qp = random_qp(30, random, 1e-6);
    QpSolver cold(qp);
    QpSolver misled(qp);
    for (int& side : misled.sides) side = static_cast<int>(random.below(3)) - 1;
    REQUIRE(cold.solve(qp));
    REQUIRE(misled.solve(qp));
    CHECK(relative_difference(misled.solution(), cold.solution()) < 1e-4);
    CHECK(cold.solution().cwiseAbs().maxCoeff() < 1 + 1e-5);
    CHECK((cold.solution().head(29) - cold.solution().tail(29)).cwiseAbs().maxCoeff() < 0.5 + 1e-5);
  }
}

TEST_CASE("The QP solver refuses what has no solution", "[qp]") {
  Qp qp(1, 2);
  QpSolver solver(qp);
  qp.rows.setOnes();
  CHECK_FALSE(solver.solve(qp));
  qp.hessian.setOnes();
  CHECK(solver.solve(qp));
  qp.lower(0) = 2;
  qp.upper(1) = 1;
  CHECK_FALSE(solver.solve(qp));
}

}  // namespace oplearn::testing

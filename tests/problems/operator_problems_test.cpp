#include "oplearn/io/npy.hpp"
#include "oplearn/problems/beam.hpp"
#include "oplearn/problems/burgers.hpp"
#include "oplearn/problems/random_field.hpp"
#include "oplearn/problems/wave.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// A solution on 5 x 5 points around (t, x), and its central differences there.
struct SolutionPatch {
  static Matrix<double> queries(double t, double x, double h) {
    return grid_points(
        {Vector<double>::LinSpaced(5, t - 2 * h, t + 2 * h), Vector<double>::LinSpaced(5, x - 2 * h, x + 2 * h)});
  }
  Matrix<double> values;
  double h;
  double u(Index t = 0, Index x = 0) const { return values(0, 12 + 5 * t + x); }
  double u_t() const { return (u(1) - u(-1)) / (2 * h); }
  double u_x() const { return (u(0, 1) - u(0, -1)) / (2 * h); }
  double u_tt() const { return (u(1) - 2 * u() + u(-1)) / (h * h); }
  double u_xx() const { return (u(0, 1) - 2 * u() + u(0, -1)) / (h * h); }
  double u_xxxx() const { return (u(0, 2) - 4 * u(0, 1) + 6 * u() - 4 * u(0, -1) + u(0, -2)) / std::pow(h, 4); }
};

TEST_CASE("the wave problem obeys its equation, its ends and its initial state") {
  const Vector<double> slope = Vector<double>::Constant(1, 2.5);
  const SolutionPatch patch{wave_problem(slope, SolutionPatch::queries(37.3, 1.9, 1e-3)).outputs, 1e-3};
  CHECK(std::abs(patch.u_tt() / patch.u_xx() - 1) < 1e-5);
  CHECK(std::abs(wave_problem(slope, Matrix<double>{{3.3, wave_length - 1e-9}}).outputs(0, 0)) < 1e-8);
  CHECK(std::abs(SolutionPatch{wave_problem(slope, SolutionPatch::queries(0, 1, 1e-3)).outputs, 1e-3}.u_t()) < 1e-9);
  const auto data = wave_problem(slope);
  CHECK(data.output_shape() == Shape{241, 101});
  CHECK(relative_difference(data.outputs.middleCols(1, 99), data.inputs.middleCols(1, 99)) < 1e-14);
}

TEST_CASE("the Burgers problem obeys its equation and its initial state") {
  const BurgersSettings settings{.polynomial = GENERATE(false, true), .viscosity = 0.1, .time_scale = 1};
  const Vector<double> amplitude = Vector<double>::Constant(1, 2);
  const SolutionPatch patch{burgers_problem(amplitude, settings, SolutionPatch::queries(0.3, 0.7, 1e-4)).outputs, 1e-4};
  CHECK(std::abs((patch.u_t() + patch.u() * patch.u_x()) / (0.1 * patch.u_xx()) - 1) < 1e-4);
  const auto early = burgers_problem(amplitude, settings, grid_points({amplitude * 1e-3, burgers_positions()}));
  CHECK(relative_difference(early.outputs, early.inputs) < 0.02);
}

TEST_CASE("the Burgers problem matches the RBON authors' polynomial data") {
  const auto folder = public_data("operators/burgers_polynomial");
  if (!folder) return;
  const auto data = burgers_problem(Vector<double>::LinSpaced(101, 3.5, 4.5), {.polynomial = true});
  CHECK(relative_difference(data.inputs, read_npy(*folder / "inputs.npy").values) < 1e-13);
  CHECK(relative_difference(data.queries, read_npy(*folder / "queries.npy").values) < 1e-13);
  CHECK(relative_difference(data.outputs, read_npy(*folder / "outputs.npy").values) < 1e-12);
}

TEST_CASE("the beam problem obeys its equation") {
  const auto data = beam_problem(Vector<double>::Constant(1, 3), 2, SolutionPatch::queries(0.4, 0.5, 4e-3));
  const SolutionPatch patch{data.outputs, 4e-3};
  CHECK(std::abs((patch.u_xxxx() + patch.u_tt()) / data.inputs(0, 12) - 1) < 1e-3);
}

TEST_CASE("random fields have the stated covariance at every resolution") {
  const Matrix<double> fields = gaussian_random_fields(2000, {3, 4}, 0.6, 1);
  const Matrix<double> points = unit_grid({3, 4});
  for (Index i = 0; i < 12; ++i) {
    const double expected = std::exp(-(points.row(i) - points.row(1)).squaredNorm() / (2 * 0.36));
    CHECK(std::abs(fields.col(i).dot(fields.col(1)) / 2000 - expected) < 0.1);  // three standard errors
  }
  CHECK(std::abs(gaussian_random_fields(2, {5, 7}, 0.6, 1)(1, 16) - fields(1, 5)) < 1e-12);
}

}  // namespace oplearn::testing

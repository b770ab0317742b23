#include "oplearn/math/interpolation.hpp"

#include "support/testing.hpp"

namespace oplearn::testing {

/// Interpolates a function of two coordinates from the given points, with the degrees that its values suggest.
struct Interpolated {
  Interpolator interpolator;
  Matrix<double> values;
  Shape degrees;

  Interpolated(const Matrix<double>& points, double (*function)(double, double))
      : interpolator(points), values(1, points.rows()) {
    for (Index i = 0; i < points.rows(); ++i) values(0, i) = function(points(i, 0), points(i, 1));
    degrees = interpolator.choose_degrees(points, view(values), 1);
    interpolator.check(degrees);
  }

  /// The value and the two derivatives.
  Eigen::Vector3d at(double x, double y) const {
    Stencil stencil;
    interpolator.stencil(Eigen::Vector2d(x, y).data(), degrees, stencil);
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    for (std::size_t i = 0; i < stencil.points.size(); ++i)
      sum += values(0, stencil.points[i]) * Eigen::Vector3d(&stencil.weights[3 * i]);
    return sum;
  }
};

inline double smooth_surface(double x, double y) { return std::sin(3 * x) * std::exp(y / 100); }

inline void check_surface(const Matrix<double>& points, double tolerance) {
  const Interpolated surface(points, smooth_surface);
  Random random(5);
  for (int trial = 0; trial < 20; ++trial) {
    const double x = random.uniform(0.05, 0.95);
    const double y = random.uniform(5, 95);
    const Eigen::Vector3d found = surface.at(x, y);
    CHECK(std::abs(found[0] - smooth_surface(x, y)) < tolerance);
    CHECK(std::abs(found[1] - 3 * std::cos(3 * x) * std::exp(y / 100)) < 100 * tolerance);
    CHECK(std::abs(found[2] - smooth_surface(x, y) / 100) < tolerance);
  }
}

TEST_CASE("interpolation on uneven, falling and shuffled grids has high order") {
  const Matrix<double> grid =
      grid_points({Vector<double>::LinSpaced(25, 0, 1).array().pow(1.3), Vector<double>::LinSpaced(12, 100, 0)});
  check_surface(grid, 1e-8);
  check_surface(rows_of(grid, Random(1).permutation(grid.rows())), 1e-8);
}

TEST_CASE("interpolation among scattered points has high order, with repeated points too") {
  Matrix<double> points(500, 2);
  Random random(1);
  for (Index i = 0; i < 500; ++i) points.row(i) << random.uniform(), random.uniform(0, 100);
  points.bottomRows(20) = points.topRows(20);
  check_surface(points, 1e-6);
}

TEST_CASE("points on a line are interpolated along it") {
  Matrix<double> points = unit_grid({40}).replicate(1, 2);
  points.col(1) *= 100;
  CHECK(std::abs(Interpolated(points, smooth_surface).at(0.37, 37)[0] - smooth_surface(0.37, 37)) < 1e-6);
}

TEST_CASE("an axis with a jump gets a low degree, and a grid continues linearly outside") {
  const Interpolated step(unit_grid({20, 10}), [](double x, double y) { return (x > 0.5 ? 1 : 0) + y * y * y; });
  CHECK(step.degrees[0] == 1);
  CHECK(step.degrees[1] >= 3);
  CHECK(relative_difference(step.at(0.2, 3), Eigen::Vector3d(7, 0, 3)) < 1e-10);
  CHECK_THROWS_WITH(step.interpolator.check({1, 10}), says("degree"));
}

}  // namespace oplearn::testing

#include "oplearn/nn/activation.hpp"

#include <numbers>

#include "oplearn/core/random.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEMPLATE_TEST_CASE("Activations equal their formulas, far out too", "[nn]", float, double) {
  const auto formula = [](Activation activation, double z) {
    const double values[] = {std::tanh(z),
                             std::max(z, 0.0),
                             1 / (1 + std::exp(-z)),
                             z / (1 + std::exp(-z)),
                             0.5 * z * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (z + 0.044715 * z * z * z))),
                             std::sin(z)};
    return values[static_cast<int>(activation)];
  };
  Vector<TestType> z = Vector<TestType>::LinSpaced(101, -10, 10);
  z(0) = -1000;
  z(100) = 1000;
  for (std::size_t kind = 0; kind < names_of(Activation{}).size(); ++kind) {
    Vector<TestType> a = z;
    activate(static_cast<Activation>(kind), z.data(), a.data(), z.size());
    for (Index i = 0; i < z.size(); ++i) {
      CAPTURE(kind, z(i));
      const double expected = formula(static_cast<Activation>(kind), z(i));
      REQUIRE(std::abs(a(i) - expected) <= 8 * std::numeric_limits<TestType>::epsilon() * (1 + std::abs(expected)));
    }
  }
}

TEST_CASE("The sine and its slope agree with the C library at any size", "[nn]") {
  const double size = GENERATE(1e-9, 3.0, 1e3, 3e5, 1e12);
  const Matrix<double> z = size * Random(1).normal_matrix(1, 2000);
  Matrix<double> sines = z, slopes = Matrix<double>::Ones(1, z.size());
  activate(Activation::sine, z.data(), sines.data(), z.size());
  scale_by_slope(Activation::sine, z.data(), sines.data(), slopes.data(), z.size());
  for (Index i = 0; i < z.size(); ++i) {
    REQUIRE(std::abs(sines(i) - std::sin(z(i))) <= 5e-16 * std::min(1.0, std::abs(z(i))));
    REQUIRE(std::abs(slopes(i) - std::cos(z(i))) <= 5e-16);
  }
}

}  // namespace oplearn::testing

#include "oplearn/nn/activation.hpp"

#include <numbers>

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

}  // namespace oplearn::testing

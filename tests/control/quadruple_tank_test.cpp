#include "oplearn/problems/quadruple_tank.hpp"

#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("The quadruple tank follows Torricelli's law", "[tank]") {
  QuadrupleTank tank;
  // The root of a level falls linearly while nothing flows in.
  tank.advance({0, 0}, 20);
  CHECK(std::abs(std::sqrt(tank.levels[2]) - (std::sqrt(4.7) - 20 * 0.071 / 28 * std::sqrt(981 / 2.0))) < 2e-3);
  tank.advance({2, 4}, 5000);
  CHECK(std::abs(tank.levels[0] - std::pow((0.43 * 3.14 * 2 + 0.66 * 3.29 * 4) / 0.071, 2) / (2 * 981)) < 1e-6);
  CHECK(std::abs(tank.levels[1] - std::pow((0.57 * 3.14 * 2 + 0.34 * 3.29 * 4) / 0.057, 2) / (2 * 981)) < 1e-6);
  tank.advance({0, 0}, 1000);
  CHECK(tank.levels == QuadrupleTank::Levels{});
}

}  // namespace oplearn::testing

#include "oplearn/nn/activation.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEMPLATE_TEST_CASE("tanh keeps its relative accuracy from tiny to huge arguments", "[activation]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const double tolerance = std::is_same_v<TestType, float> ? 4e-7 : 1e-15;
  std::vector<TestType> z{Limits::infinity(), Limits::lowest(), 100 * Limits::min()};
  for (int i = -30000; i < 30000; ++i) z.push_back(static_cast<TestType>(1e-3 * (i + 0.37)));
  std::vector<TestType> a(z.size());
  activate(Activation::tanh, z.data(), a.data(), std::ssize(z));
  int inaccurate = 0;
  for (std::size_t i = 0; i < z.size(); ++i) inaccurate += !(std::abs(a[i] / std::tanh(double{z[i]}) - 1) < tolerance);
  CHECK(inaccurate == 0);
  z[0] = missing<TestType>;
  activate(Activation::tanh, z.data(), a.data(), 1);
  CHECK(std::isnan(a[0]));
}

}  // namespace oplearn::testing

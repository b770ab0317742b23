#include "oplearn/nn/activation.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("The double tanh keeps its relative accuracy from tiny to huge arguments", "[activation]") {
  std::vector<double> z{infinity<>, -1e300, 1e-300};
  for (int i = -30000; i < 30000; ++i) z.push_back(1e-3 * (i + 0.37));
  std::vector<double> a(z.size());
  activate(Activation::tanh, z.data(), a.data(), std::ssize(z));
  int inaccurate = 0;
  for (std::size_t i = 0; i < z.size(); ++i) inaccurate += !(std::abs(a[i] / std::tanh(z[i]) - 1) < 1e-15);
  CHECK(inaccurate == 0);
  z[0] = missing<>;
  activate(Activation::tanh, z.data(), a.data(), 1);
  CHECK(std::isnan(a[0]));
}

}  // namespace oplearn::testing

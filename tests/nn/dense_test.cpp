#include "oplearn/nn/dense.hpp"

#include "support/testing.hpp"

namespace oplearn::testing {

TEMPLATE_TEST_CASE("A dense layer's backward pass equals its formulas, for wide and for narrow layers", "[nn]", float,
                   double) {
  const Index rows = GENERATE(7, 32, 48), inputs = GENERATE(5, 203), outputs = GENERATE(1, 3, 8, 190);
  CAPTURE(rows, inputs, outputs);
  ParameterLayout layout;
  const Dense layer(layout, inputs, outputs);
  Random random(1);
  const Matrix<TestType> parameters = random.normal_matrix<TestType>(inputs + 1, outputs);
  const Matrix<TestType> x = random.normal_matrix<TestType>(rows, inputs);
  const Matrix<TestType> dy = random.normal_matrix<TestType>(rows, outputs);
  Matrix<TestType> gradient = parameters, dx(rows, inputs), work(1, layer.size());
  layer.backward(parameters.data(), view(x), view(dy), {gradient.data()}, view(dx), false, work.data());

  Matrix<TestType> expected = parameters, expected_dx = Matrix<TestType>::Zero(rows, inputs);
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < outputs; ++k) {
      expected(inputs, k) += dy(i, k);
      for (Index j = 0; j < inputs; ++j) {
        expected(j, k) += x(i, j) * dy(i, k);
        expected_dx(i, j) += dy(i, k) * parameters(j, k);
      }
    }
  }
  const double rounding = 10 * std::numeric_limits<TestType>::epsilon();
  CHECK(relative_difference(gradient, expected) < rounding);
  CHECK(relative_difference(dx, expected_dx) < rounding);
}

}  // namespace oplearn::testing

#include "oplearn/math/product.hpp"

#include "oplearn/core/random.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEMPLATE_TEST_CASE("The dense kernel equals a sum of products at every size", "[math]", float, double) {
  Random random(1);
  const double tolerance = 50 * std::numeric_limits<TestType>::epsilon();
  for (const Index rows : {1, 3, 4, 7, 13, 64}) {
    for (const Index depth : {0, 1, 5, 128, 512, 1100}) {
      for (const Index cols : {1, 2, 3, 7, 8, 13, 17, 31, 40, 67, 127}) {
        CAPTURE(rows, depth, cols);
        const Matrix<TestType> a = random.normal_matrix<TestType>(rows, depth).cwiseAbs();
        const Matrix<TestType> b = random.normal_matrix<TestType>(depth, cols).cwiseAbs();
        const Matrix<TestType> bias = random.normal_matrix<TestType>(1, cols).cwiseAbs();
        const Matrix<double> product = a.template cast<double>().lazyProduct(b.template cast<double>());
        const Matrix<double> biased = product + bias.template cast<double>().replicate(rows, 1);

        Matrix<TestType> padded = Matrix<TestType>::Constant(rows, cols + 2, 7);
        const View<TestType> c = view(padded).middle_cols(1, cols);
        multiply(view(a), view(b), c, bias.data());
        REQUIRE(relative_difference(c.matrix(), biased) < tolerance);

        Matrix<TestType> flipped(depth, rows);
        transpose(view(a), view(flipped));
        REQUIRE(flipped == a.transpose());
        multiply_add(transposed(view(flipped)), view(b), c);
        REQUIRE(relative_difference(c.matrix(), biased + product) < tolerance);
        REQUIRE((padded.col(0).array() == 7 && padded.col(cols + 1).array() == 7).all());
      }
    }
  }
}

}  // namespace oplearn::testing

// The dense kernel alone, on one core. benchmarks/peers/products.py has the same sizes.
#include "oplearn/math/product.hpp"

#include "cases.hpp"
#include "oplearn/core/random.hpp"

namespace oplearn::speed {

inline bool add_product_case(Index rows, Index depth, Index cols) {
  return add_case(text("product/", rows, 'x', depth, 'x', cols), [=](benchmark::State& state) {
    Random random(0);
    const Matrix<float> left = random.normal_matrix<float>(rows, depth);
    const Matrix<float> right = random.normal_matrix<float>(depth, cols);
    Matrix<float> result(rows, cols);
    for ([[maybe_unused]] auto iteration : state) {
      multiply(view(left), view(right), view(result));
      benchmark::ClobberMemory();
    }
    count_operations<float>(state, 2 * static_cast<double>(rows * depth * cols), 1);
  });
}

const bool product_cases = add_product_case(31, 19, 43) && add_product_case(64, 128, 128) &&
                           add_product_case(101, 301, 450) && add_product_case(997, 1024, 1024);

}  // namespace oplearn::speed

#include "oplearn/math/dft.hpp"

#include "oplearn/data/operator_dataset.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("the fast Fourier transform equals the direct sum") {
  const Shape shape = GENERATE(Shape{1, 1}, Shape{1, 15}, Shape{1, 16}, Shape{17, 1}, Shape{1, 421}, Shape{29, 47});
  const Index count = point_count(shape);
  const auto values = as_complex(Random(3).normal_matrix(2, 2 * count));
  const Matrix<double> frequencies = grid_points({dft_frequencies(shape[0]), dft_frequencies(shape[1])});
  auto spectra = values;
  dft_rows(spectra, shape);
  for (Index k = 0; k < count; k += 1 + count / 50) {
    std::complex<double> sum = 0;
    for (Index j = 0; j < count; ++j) {
      const Index row = j / shape[1];
      const double turns = frequencies(k, 0) * double(row) + frequencies(k, 1) * double(j % shape[1]);
      sum += values(1, j) * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    CHECK(std::abs(spectra(1, k) - sum) < 1e-10);
  }
  dft_rows(spectra, shape, true);
  CHECK(relative_difference(as_real(spectra), as_real(values)) < 1e-14);
}

}  // namespace oplearn::testing

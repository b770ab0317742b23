#include "oplearn/math/dft.hpp"

#include "oplearn/data/operator_dataset.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("the fast Fourier transform equals the direct sum") {
  const Shape shape =
      GENERATE(Shape{1, 1}, Shape{1, 15}, Shape{1, 16}, Shape{17, 1}, Shape{1, 421}, Shape{29, 47}, Shape{53, 120},
               Shape{1, 4100}, Shape{2053, 3}, Shape{2, 2080}, Shape{2080, 2}, Shape{1, Index{9} * 307});
  const Index count = point_count(shape);
  const auto values = as_complex(Random(3).normal_matrix(2, 2 * count));
  const Matrix<double> frequencies = grid_points({dft_frequencies(shape[0]), dft_frequencies(shape[1])});
  auto spectra = values;
  dft_rows(spectra, shape);
  for (Index k = 0; k < count; k += 1 + count / 50) {
    std::complex<double> sum = 0;
    for (Index j = 0; j < count; ++j) {
      const Index row = j / shape[1];
      // Whole turns go first, as they would cost a long line's angles their last digits.
      const auto turn = [&](int a, Index place) {
        return double(std::lround(frequencies(k, a) * double(shape[a])) * place % shape[a]) / double(shape[a]);
      };
      const double turns = turn(0, row) + turn(1, j % shape[1]);
      sum += values(1, j) * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    CHECK(std::abs(spectra(1, k) - sum) < 1e-10);
  }
  dft_rows(spectra, shape, true);
  CHECK(relative_difference(as_real(spectra), as_real(values)) < 1e-14);
}

TEST_CASE("real rows of unlike sizes are transformed as complex ones are") {
  const Shape shape = GENERATE(Shape{1}, Shape{12}, Shape{3, 4, 5});
  Matrix<double> rows = Random(4).normal_matrix(3, point_count(shape));
  rows.row(1) *= 1e-20;
  Matrix<std::complex<double>> spectra = rows.cast<std::complex<double>>();
  dft_rows(spectra, shape);
  const Matrix<double> parts = dft_of_real_rows(rows, shape);
  for (Index i = 0; i < 3; ++i) {
    for (Index k = 0; k < rows.cols(); ++k) {
      CHECK(std::abs(spectra(i, k) - std::complex(parts(i, k), parts(3 + i, k))) < 1e-14 * rows.row(i).norm());
    }
  }
}

}  // namespace oplearn::testing

#include "oplearn/data/scaler.hpp"

#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("a scaler of many rows has each column's mean and deviation, without the missing values") {
  const Index count = 100'003;
  Matrix<double> values(2 * count, 4);
  for (Index i = 0; i < values.rows(); ++i) {
    const auto number = static_cast<double>(i);
    values.row(i) << number, i % 2 == 0 ? number : missing<>, -7, missing<>;
  }
  const auto scaler = Scaler<double>::of_columns(view(values));
  const auto n = static_cast<double>(count);
  CHECK(scaler.mean == RowVector<double>{{n - 0.5, n - 1, -7, 0}});
  const RowVector<double> deviations{{std::sqrt((4 * n * n - 1) / 12), std::sqrt((n * n - 1) / 3), 7, 1}};
  CHECK(relative_difference(scaler.scale, deviations) < 1e-14);
}

}  // namespace oplearn::testing

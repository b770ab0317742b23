#include "oplearn/data/operator_dataset.hpp"

#include "oplearn/data/relative_error.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("grids are found in any nesting and direction") {
  const Matrix<double> points = grid_points({Vector<double>{{5, 2, 1}}, Vector<double>{{0, 1, 3, 9}}});
  CHECK(grid_shape(points) == Shape{3, 4});
  const Matrix<double> swapped = points.rowwise().reverse();
  CHECK(grid_shape(swapped) == Shape{3, 4});
  CHECK(find_grid(swapped)->at(1).values == std::vector<double>{5, 2, 1});
  CHECK(grid_shape(unit_grid({1, 5})) == Shape{1, 5});
  CHECK(grid_shape(Matrix<double>(points.topRows(11))).empty());
  CHECK(grid_shape(Matrix<double>(unit_grid({6}).replicate(1, 2))).empty());
  CHECK(grid_shape(Random(1).normal_matrix(9, 1)).empty());
  CHECK_THROWS_WITH(unit_grid({1 << 20, 1 << 20}), says("limit"));
}

TEST_CASE("an operator dataset names what is wrong with its arrays") {
  const Matrix<double> inputs = Random(1).normal_matrix(5, 3);
  Matrix<double> outputs = Random(2).normal_matrix(5, 8);
  CHECK(OperatorDataset(inputs, unit_grid({2, 4}), outputs).output_shape() == Shape{2, 4});
  CHECK(OperatorDataset(inputs, unit_grid({4}), outputs, {.channels = 2}).points() == 4);
  CHECK_THROWS_WITH(OperatorDataset(inputs, unit_grid({8}), outputs.transpose()), says("5 x 3 and the outputs 8 x 5"));
  CHECK_THROWS_WITH(OperatorDataset(inputs, unit_grid({7}), outputs), says("7 x 1 but need one row for each of the 8"));
  CHECK_THROWS_WITH(OperatorDataset(inputs, unit_grid({8}), outputs, {{{2}, {2}}}), says("hold 4 values"));
  outputs(3, 6) = missing<>;
  CHECK_THROWS_WITH(OperatorDataset(inputs, unit_grid({8}), outputs), says("row 3, column 6"));
}

TEST_CASE("functions keep their own queries when they are selected") {
  const OperatorDataset data(unit_grid({5}), unit_grid({10}), Random(2).normal_matrix(5, 2));
  REQUIRE(data.has_own_queries());
  const auto some = data.select({4, 1});
  CHECK(some.queries_of(0) == data.queries.bottomRows(2));
  CHECK(some.outputs.row(1) == data.outputs.row(1));
  const auto [first, rest] = split_at_random(data, 0.6);
  CHECK(first.functions() == 3);
  CHECK(first.inputs.sum() + rest.inputs.sum() == 2.5);
}

TEST_CASE("complex functions are stored as pairs") {
  const Eigen::MatrixXcd values = as_complex(Random(1).normal_matrix(4, 6));
  const OperatorDataset data(values, unit_grid({3}), values);
  CHECK(data.layout.channels == 2);
  CHECK(data.layout.input_shapes == std::vector<Shape>{{3, 2}});
  CHECK(data.outputs(2, 3) == values(2, 1).imag());
  CHECK(data.slice(1, 2).layout.channels == 2);
}

TEST_CASE("the relative error and its margin match a calculation by hand") {
  const Matrix<double> truth{{3, 4}, {0, 10}, {1, 0}};
  const RelativeError error = relative_error(truth, Matrix<double>{{3, 4.5}, {2, 10}, {1, 0.6}});
  CHECK(std::abs(error.mean - 0.3) < 1e-15);
  CHECK(std::abs(error.margin - 1.96 * std::sqrt(0.07 / 3)) < 1e-15);
  CHECK(std::abs(error.median - 0.2) < 1e-15);
  CHECK(std::abs(error.worst - 0.6) < 1e-15);
  CHECK(relative_error(Matrix<double>{{0, 0}}, Matrix<double>{{3, 4}}).mean == 5);
}

}  // namespace oplearn::testing

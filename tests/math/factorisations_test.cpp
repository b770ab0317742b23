#include "oplearn/core/random.hpp"
#include "oplearn/math/kmeans.hpp"
#include "oplearn/math/pivoted_cholesky.hpp"
#include "oplearn/math/row_space.hpp"
#include "oplearn/math/simplex_search.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

inline double orthonormality_defect(const Matrix<double>& rows) {
  return (product(rows, transpose_of(rows)) - Matrix<double>::Identity(rows.rows(), rows.rows())).norm();
}

TEST_CASE("blocked products and distances equal the plain sums") {
  const Index rows = GENERATE(3, 100);
  const Matrix<double> a = Random(1).normal_matrix(rows, rows == 3 ? 40 : 260);
  const Matrix<double> b = Random(2).normal_matrix(a.cols(), rows == 3 ? 2100 : 203);
  const Matrix<double> expected = a.lazyProduct(b);
  CHECK(relative_difference(product(a, b), expected) < 1e-14);
  CHECK(relative_difference(gram_matrix(a), product(transpose_of(a), a)) < 1e-14);
  const Matrix<double> distances = squared_distances(a, b);
  for (Index j = 0; j < b.cols(); j += 101)
    CHECK(std::abs(distances(2, j) - (a.row(2) - b.col(j).transpose()).squaredNorm()) < 1e-11);
}

TEST_CASE("Cholesky's factor solves, inverts and drops dependent rows") {
  const Matrix<double> matrix = gram_matrix(Random(1).normal_matrix(150, 101));
  const Matrix<double> upper = cholesky(matrix);
  CHECK(upper.isUpperTriangular(0));
  CHECK(relative_difference(gram_matrix(upper), matrix) < 1e-14);
  const Matrix<double> expected = Random(2).normal_matrix(101, 200);
  Matrix<double> x = product(matrix, expected);
  solve_transposed(view(upper), view(x));
  solve_upper(view(upper), view(x));
  CHECK(relative_difference(x, expected) < 1e-12);
  CHECK(product(inverse_transposed(upper), transpose_of(upper)).isIdentity(1e-12));
  CHECK(cholesky(Matrix<double>{{4, 2, 0}, {2, 1, 0}, {0, 0, 9}}) == Matrix<double>{{2, 1, 0}, {0, 0, 0}, {0, 0, 3}});
}

TEST_CASE("pivoted Cholesky stops at the rank, and continues from known columns") {
  const Index rank = GENERATE(40, 171), size = 5 * rank;
  Matrix<double> points = Random(1).normal_matrix(size, rank);
  points.rowwise().normalize();
  const Matrix<double> matrix = product(points, transpose_of(points));
  const auto entries = [&](const std::vector<Index>& rows, const std::vector<Index>& columns) {
    return transpose_of(rows_of(transpose_of(rows_of(matrix, rows)), columns));
  };
  const auto in_order = [&](const PivotedCholesky& cholesky) {
    Matrix<double> factor(size, cholesky.factor().cols);
    for (Index i = 0; i < size; ++i) factor.row(cholesky.order()[i]) = cholesky.factor().matrix().row(i);
    return factor;
  };
  const PivotedCholesky first(Matrix<double>(size, 0), entries, 1e-12, 7);
  CHECK(first.pivots().size() == 7);
  const PivotedCholesky rest(in_order(first), entries, 1e-12, size);
  REQUIRE(std::ssize(rest.pivots()) == rank - 7);
  CHECK(rest.factor().matrix().topRightCorner(rank - 7, rank - 7).isLowerTriangular(0));
  CHECK(relative_difference(gram_matrix(transpose_of(in_order(rest))), matrix) < 1e-12);
}

TEST_CASE("a Gram sum that skips the zeros of a staircase equals the full product") {
  const auto [rows, columns] = GENERATE(std::pair<Index, Index>{300, 410}, std::pair<Index, Index>{2100, 70});
  Matrix<double> a = Random(1).normal_matrix(rows, columns);
  for (Index i = 0; 3 + i < columns && i < rows; ++i) a.row(i).tail(columns - 3 - i).setZero();
  Matrix<double> gram = Matrix<double>::Zero(columns, columns);
  add_gram(view(a), gram, 3);
  const Matrix<double> gap = gram - product(transpose_of(a), a);
  CHECK(Matrix<double>(gap.triangularView<Eigen::Upper>()).norm() < 1e-14 * gram.norm());
}

TEST_CASE("row spaces and singular values recover a matrix of known spectrum") {
  const Matrix<double> left = row_space(Random(1).normal_matrix(40, 50), 0, 40).basis;
  const Matrix<double> right = row_space(Random(2).normal_matrix(40, 70), 0, 40).basis;
  REQUIRE(orthonormality_defect(right) < 1e-13);
  const RowVector<double> values = RowVector<double>::LinSpaced(40, 0, -25).array().exp();
  const Matrix<double> matrix = product(scaled_columns(transpose_of(left), values), right);

  const RowSpace space = row_space(matrix, 1e-14, 50);
  CHECK(space.basis.rows() == 40);
  CHECK(orthonormality_defect(space.basis) < 1e-12);
  CHECK(relative_difference(product(space.coordinates, space.basis), matrix) < 1e-14);

  const SingularValues svd = singular_values(matrix);
  CHECK(relative_difference(svd.values.transpose(), values) < 1e-14);
  CHECK(orthonormality_defect(svd.left) < 1e-12);
  CHECK(relative_difference(product(scaled_columns(transpose_of(svd.left), svd.values), svd.right), matrix) < 1e-13);
  CHECK(std::abs(std::abs(principal_axes(gram_matrix(matrix)).row(3).dot(right.row(3))) - 1) < 1e-9);
  CHECK(singular_values(Matrix<double>::Zero(3, 4)).values.size() == 0);
}

TEST_CASE("k-means finds separate clusters, with each centre at its points' mean") {
  Matrix<double> points = Random(1).normal_matrix(600, 3);
  for (Index i = 0; i < 600; ++i) points(i, 0) += 30 * double(i % 6);
  const Clusters clusters = kmeans(points, 6, 3, 0);
  Matrix<double> means = Matrix<double>::Zero(6, 3);
  for (Index i = 0; i < 600; ++i) {
    REQUIRE(clusters.labels[i] == clusters.labels[i % 6]);
    means.row(clusters.labels[i]) += points.row(i) / 100;
  }
  CHECK(relative_difference(clusters.centres, means) < 1e-13);
  CHECK(kmeans(points, 20, 8, 0).distances.sum() < kmeans(points, 20, 1, 0).distances.sum());
  CHECK(kmeans(points.topRows(4).replicate(5, 1), 9, 2, 0).centres.rows() == 4);
}

TEST_CASE("k-means ends where plain Lloyd steps do, though it skips most points") {
  const Matrix<double> points = Random(2).normal_matrix(500, 2);
  Matrix<double> centres = points.topRows(7);
  for (int step = 0; step < 100; ++step) {
    const Matrix<double> distances = squared_distances(points, transpose_of(centres));
    Matrix<double> members = Matrix<double>::Zero(7, 500);
    for (Index i = 0; i < 500; ++i)
      members(std::min_element(&distances(i, 0), &distances(i, 6) + 1) - &distances(i, 0), i) = 1;
    centres = product(members, points);
    for (Index c = 0; c < 7; ++c) centres.row(c) /= members.row(c).sum();
  }
  CHECK(relative_difference(detail::lloyd(points, points.topRows(7), 0).centres, centres) < 1e-13);
}

TEST_CASE("products over many rows, which threads share, equal the plain sums") {
  const Matrix<double> a = Random(1).normal_matrix(2051, 35);
  const Matrix<double> expected = product(transpose_of(a), a);
  CHECK(relative_difference(gram_matrix(a), expected) < 1e-14);
  CHECK(relative_difference(transposed_product(view(a), view(a)), expected) < 1e-14);
}

TEST_CASE("an empty cluster moves to the point that is served worst") {
  const Matrix<double> points{{0}, {1}, {10}};
  CHECK(detail::lloyd(points, Matrix<double>{{1}, {100}}, 0).centres == Matrix<double>{{0.5}, {10}});
}

TEST_CASE("the simplex search follows Rosenbrock's valley") {
  const auto cost = [](const Vector<double>& p) {
    return std::pow(1 - p[0], 2) + 100 * std::pow(p[1] - p[0] * p[0], 2);
  };
  CHECK(relative_difference(simplex_search(cost, Vector<double>{{-1.2, 1.0}}, Vector<double>{{0.5, 0.5}}, 400, 1e-14),
                            Eigen::Vector2d(1, 1)) < 1e-5);
}

}  // namespace oplearn::testing

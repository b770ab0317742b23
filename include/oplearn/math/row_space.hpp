// Orthonormal bases of a matrix's rows, and singular values. The cost follows the numerical rank.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "oplearn/math/cholesky.hpp"

namespace oplearn {

/// A matrix as coordinates * basis.
struct RowSpace {
  Matrix<double> coordinates;  ///< rows x rank
  Matrix<double> basis;        ///< rank x columns, with orthonormal rows
};

/// Takes the part in the span of `basis` out of each row, and returns its coordinates.
inline Matrix<double> deflate(Matrix<double>& rows, View<const double> basis) {
  // The wide factor that is transposed is the one with fewer rows.
  Matrix<double> coordinates = rows.rows() < basis.rows ? transpose_of(product(basis, view(transpose_of(rows))))
                                                        : product(rows, transpose_of(basis));
  const Matrix<double> negated = -coordinates;
  add_product(view(negated), basis, view(rows));
  return coordinates;
}

/// Gram-Schmidt with pivoting, a block at a time. It extends the orthonormal `basis` until no row is further than
/// `tolerance` from its span, or it has `rank_limit` rows.
inline RowSpace row_space(Matrix<double> rows, double tolerance, Index rank_limit, Matrix<double> basis = {}) {
  constexpr Index block = 32;
  Index rank = basis.rows();
  rank_limit = std::max(rank, std::min({rank_limit, rows.cols(), rank + rows.rows()}));
  basis.conservativeResize(rank_limit, rows.cols());
  Matrix<double> coordinates(rank_limit, rows.rows());  // transposed, so that rows past the rank are never touched
  for (Index first = 0;;) {
    transpose(view(deflate(rows, view(basis).middle_rows(first, rank - first))),
              view(coordinates).middle_rows(first, rank - first));
    const Vector<double> norms = rows.rowwise().norm();
    if (rank == rank_limit || !(norms.maxCoeff() > tolerance)) break;
    first = rank;
    Matrix<double> candidates = rows_of(rows, largest_entries(norms, block));
    // Rounding has left a trace of the basis in them, which matters now that they are small.
    const Matrix<double> traces = deflate(candidates, view(basis).middle_rows(0, rank));
    for (const double least = std::max(tolerance, 0.03 * norms.maxCoeff()); rank < rank_limit; ++rank) {
      Index best = 0;
      if (!(candidates.rowwise().norm().maxCoeff(&best) > least)) break;
      basis.row(rank) = candidates.row(best).normalized();
      for (Index c = 0; c < candidates.rows(); ++c) {
        candidates.row(c) -= candidates.row(c).dot(basis.row(rank)) * basis.row(rank);
      }
    }
    if (rank == first) break;
  }
  basis.conservativeResize(rank, Eigen::NoChange);
  return {transpose_of(view(coordinates).middle_rows(0, rank)), std::move(basis)};
}

/// A matrix as left' * diag(values) * right, without the values that are zero to rounding.
struct SingularValues {
  Matrix<double> left;    ///< rank x rows, with orthonormal rows
  Vector<double> values;  ///< largest first
  Matrix<double> right;   ///< rank x columns, with orthonormal rows
};

/// One-sided Jacobi: rotates pairs of rows until their first `width` entries are orthogonal.
inline void orthogonalise_rows(Matrix<double>& rows, Index width) {
  using Strip = Eigen::Array<double, 8, 1>;
  Vector<double> squares(rows.rows());
  bool rotated = true;
  for (int sweep = 0; sweep < 40 && std::exchange(rotated, false); ++sweep) {
    for (Index i = 0; i < rows.rows(); ++i) squares[i] = rows.row(i).head(width).squaredNorm();
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = i + 1; j < rows.rows(); ++j) {
        const double overlap = rows.row(i).head(width).dot(rows.row(j).head(width));
        if (!(overlap * overlap > 1e-29 * std::abs(squares[i] * squares[j]))) continue;
        const double gap = (squares[j] - squares[i]) / (2 * overlap);
        const double tangent = std::copysign(1.0, gap) / (std::abs(gap) + std::sqrt(1 + gap * gap));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        const double sine = cosine * tangent;
        double* a = view(rows).row(i);
        double* b = view(rows).row(j);
        Index k = 0;
        for (; k + 8 <= rows.cols(); k += 8) {
          const Strip x = Eigen::Map<Strip>(a + k);
          const Strip y = Eigen::Map<Strip>(b + k);
          Eigen::Map<Strip>(a + k) = cosine * x - sine * y;
          Eigen::Map<Strip>(b + k) = sine * x + cosine * y;
        }
        for (; k < rows.cols(); ++k) a[k] = cosine * a[k] - sine * std::exchange(b[k], sine * a[k] + cosine * b[k]);
        squares[i] -= tangent * overlap;
        squares[j] += tangent * overlap;
        rotated = true;
      }
    }
  }
}

/// The eigenvectors of a semidefinite matrix, one a row, with the largest eigenvalue's first.
inline Matrix<double> principal_axes(Matrix<double> symmetric) {
  // Once orthogonal, the rows of the Cholesky factor lie along them. The shift keeps every row.
  for (Index i = 0; i < symmetric.rows(); ++i) symmetric(i, i) = symmetric(i, i) * (1 + 1e-12) + 1e-100;
  Matrix<double> axes = cholesky(std::move(symmetric));
  orthogonalise_rows(axes, axes.cols());
  axes = rows_of(axes, largest_entries(axes.rowwise().norm(), axes.rows()));
  for (Index i = 0; i < axes.rows(); ++i) axes.row(i).normalize();
  return axes;
}

/// For a matrix with few rows. As is usual for a pseudoinverse, values below eps * size * the largest count as zero.
inline SingularValues singular_values(const Matrix<double>& matrix) {
  constexpr double eps = std::numeric_limits<double>::epsilon();
  const Index count = matrix.rows();
  const RowSpace space = row_space(matrix, eps * matrix.rowwise().norm().maxCoeff(), count);
  const Index rank = space.basis.rows();
  Matrix<double> work = padded(transpose_of(space.coordinates), rank, count + rank);
  work.rightCols(rank).setIdentity();
  orthogonalise_rows(work, count);

  Vector<double> norms(rank);
  for (Index i = 0; i < rank; ++i) norms[i] = work.row(i).head(count).norm();
  std::vector<Index> order = largest_entries(norms, rank);
  const double cutoff = rank > 0 ? eps * static_cast<double>(std::max(count, matrix.cols())) * norms.maxCoeff() : 0;
  std::erase_if(order, [&](Index i) { return norms[i] <= cutoff; });
  work = rows_of(work, order);
  SingularValues result{work.leftCols(count), Vector<double>(work.rows()),
                        product(view(work).middle_cols(count, rank), view(space.basis))};
  for (Index i = 0; i < work.rows(); ++i) result.left.row(i) /= result.values[i] = norms[order[i]];
  return result;
}

}  // namespace oplearn

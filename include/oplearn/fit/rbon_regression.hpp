// The default RBON's weighted ridge regression on a constant, linear terms and Gaussians. It keeps only the normal
// equations, so a first fit and a later update are the same step.
//
// The Gaussians are orthonormalised in their kernel's inner product, by the Cholesky factor of their values at the
// centres. A plain ridge on those is kernel ridge regression, and a centre added later brings a feature that is zero
// on the earlier functions, as does a new axis of the span. So features can be added after those functions are gone.
#pragma once

#include <limits>
#include <utility>
#include <vector>

#include "oplearn/fit/rbon_summaries.hpp"
#include "oplearn/fit/rbon_validation.hpp"
#include "oplearn/math/row_space.hpp"
#include "oplearn/models/rbon.hpp"

namespace oplearn::detail {

inline Vector<double> packed_triangle(const Matrix<double>& upper) {
  const Index n = upper.rows();
  Vector<double> packed(n * (n + 1) / 2);
  double* next = packed.data();
  for (Index i = 0; i < n; ++i) next = std::copy_n(view(upper).row(i) + i, n - i, next);
  return packed;
}

inline Matrix<double> unpacked_triangle(const Vector<double>& packed, Index n) {
  Matrix<double> upper = Matrix<double>::Zero(n, n);
  for (Index i = 0, start = 0; i < n; start += n - i++)
    std::copy_n(packed.data() + start, n - i, view(upper).row(i) + i);
  return upper;
}

class RbonRegression {
 public:
  /// Continues from a fitted branch, or starts from one without a mixing matrix. `span` extends the branch's own.
  RbonRegression(RbonBranch branch, RbonMemory memory, InputSpan span)
      : branch_(std::move(branch)),
        memory_(std::move(memory)),
        kernel_factor_(unpacked_triangle(memory_.kernel_factor, branch_.gaussians.size())),
        known_terms_(branch_.linear_terms()),
        known_centres_(branch_.gaussians.size()) {
    branch_.span = std::move(span);
  }

  /// Widens the box and adds landmarks and centres for new functions, given by their coordinates in the span.
  void cover(const Matrix<double>& coordinates, std::uint64_t seed) {
    InputSpan& span = *branch_.span;
    const Index rank = coordinates.cols();
    const auto lengthen = [&](RowVector<double>& values, double filler) {
      values.conservativeResizeLike(RowVector<double>::Constant(rank, filler));
    };
    lengthen(span.metric, span.metric.size() > 0 ? span.metric[span.metric.size() - 1] : 1);
    lengthen(span.low, 0);
    lengthen(span.high, 0);
    const Matrix<double> points = scaled_columns(coordinates, span.metric);
    const auto functions = static_cast<double>(memory_.functions + points.rows());
    for (Index k = 0; k < rank; ++k) {
      // The Gaussians still hold a little past the outermost functions, but further out their slope goes astray.
      const double margin = 0.18 * std::min(memory_.width, points.col(k).maxCoeff() - points.col(k).minCoeff());
      span.low[k] = std::min(span.low[k], points.col(k).minCoeff() - margin);
      span.high[k] = std::max(span.high[k], points.col(k).maxCoeff() + margin);
    }

    std::vector<Index> pool = Random(seed).permutation(points.rows());
    pool.resize(std::min(points.rows(), std::max<Index>(4000, 2 * memory_.centre_limit)));
    add_landmarks(rows_of(coordinates, pool));
    branch_.gaussians.centres = padded(branch_.gaussians.centres, rank, known_centres_);
    // A new centre would change the sum that normalised Gaussians are divided by.
    if (rank > 0 && known_centres_ < memory_.centre_limit &&
        (memory_.functions == 0 || !branch_.gaussians.normalised)) {
      Matrix<double> factor = add_centres(rows_of(points, pool), memory_.ridge / functions);
      if (std::ssize(pool) < points.rows() || branch_.gaussians.normalised) return;
      std::vector<double> row(pool.size());
      for (Index c = 0; c < factor.rows(); ++c) {
        std::copy_n(view(factor).row(c), row.size(), row.begin());
        for (std::size_t j = 0; j < pool.size(); ++j) factor(c, pool[j]) = row[j];
      }
      orthonormal_ = std::move(factor);
    }
  }

  /// After `cover`. `basis` is the earlier output basis, if any; `weights` are those of the new functions.
  template <class Scalar>
  RbonParameters<Scalar> solve(const Matrix<double>& coordinates, const RowVector<double>& weights,
                               const Matrix<Scalar>& outputs, const Matrix<Scalar>& basis) && {
    // The right sides of many features and many more outputs would be as large as the data. Then only their left
    // factor is kept, which multiplies the earlier basis and the outputs.
    const Index size = branch_.features();
    const bool wide = size >= 64 && outputs.cols() >= 2 * sketch_factor * size;
    const Matrix<double> earlier = restore_normal_equations();
    Matrix<double> sides =
        wide ? padded(earlier, size, basis.rows() + outputs.rows()) : Matrix<double>::Zero(size, outputs.cols());
    if (!wide) add_product<Scalar>(view(earlier), view(basis), view(sides));
    for (Index first = 0; first < outputs.rows(); first += 2000) {
      const Index count = std::min<Index>(2000, outputs.rows() - first);
      const Matrix<double> left =
          add_functions(first, coordinates.middleRows(first, count), weights.segment(first, count));
      if (wide) sides.middleCols(basis.rows() + first, count) = left;
      if (!wide) add_product<Scalar>(view(left), view(outputs).middle_rows(first, count), view(sides));
    }
    memory_.functions += outputs.rows();
    const Matrix<double> upper = factorise_normal_equations();
    // After this solve the rows are the fitted outputs' coordinates in an orthonormal basis, so their norms are errors.
    solve_transposed(view(upper), view(sides));
    Matrix<Scalar> new_basis =
        wide ? sketched_basis(sides, basis, outputs) : exact_basis(std::move(sides)).template cast<Scalar>();
    solve_upper(view(upper), view(branch_.mixing));
    solve_upper(view(kernel_factor_),
                view(branch_.mixing).middle_rows(1 + branch_.linear_terms(), branch_.gaussians.size()));
    return {.branch = std::move(branch_), .basis = std::move(new_basis), .memory = std::move(memory_)};
  }

 private:
  static constexpr Index sketch_factor = 4;

  void add_landmarks(const Matrix<double>& coordinates) {
    Landmarks& landmarks = branch_.landmarks;
    const Index known = landmarks.points.cols();
    Matrix<double> candidates = padded(transpose_of(landmarks.points), known + coordinates.rows(), coordinates.cols());
    candidates.bottomRows(coordinates.rows()) = coordinates;
    landmarks.points = farthest_points(candidates, 256);
    const double reach = landmark_reach(landmarks.points, candidates);
    landmarks.reach = reach > 0 ? reach : 1e-6;
  }

  /// Returns the orthonormalised Gaussians at the points, one a row.
  Matrix<double> add_centres(const Matrix<double>& points, double tolerance) {
    Gaussians& gaussians = branch_.gaussians;
    Matrix<double> factor = gaussians.at(points);
    solve_transposed(view(kernel_factor_), view(factor));
    const std::vector<Index> added = pick_centres(points, memory_.width, tolerance, memory_.centre_limit, factor);
    const Index size = factor.rows();
    kernel_factor_ = padded(kernel_factor_, size, size);
    gaussians.centres = padded(gaussians.centres, points.cols(), size);
    gaussians.spreads.setConstant(size, memory_.width);
    for (Index c = known_centres_; c < size; ++c)
      gaussians.centres.col(c) = points.row(added[c - known_centres_]).transpose();
    for (Index i = 0; i < size; ++i) {
      for (Index c = std::max(i, known_centres_); c < size; ++c)
        kernel_factor_(i, c) = factor(i, added[c - known_centres_]);
    }
    return factor;
  }

  /// Makes room for the new features. Returns the earlier right sides, as coefficients of the earlier basis.
  Matrix<double> restore_normal_equations() {
    const Index size = branch_.features();
    const Index terms = branch_.linear_terms();
    normal_ = large_zeros(size, size);
    for (Index k = 1; k < size; ++k) normal_(k, k) = k <= terms ? memory_.linear_ridge : memory_.ridge;
    const Index known = branch_.mixing.rows();
    const auto place = [&](Index k) { return k <= known_terms_ ? k : k + terms - known_terms_; };
    const Matrix<double> upper = unpacked_triangle(memory_.normal_matrix, known);
    Matrix<double> solution = Matrix<double>::Zero(size, branch_.mixing.cols());
    if (known == 0) return solution;
    for (Index i = 0; i < known; ++i) {
      for (Index j = i; j < known; ++j) normal_(place(i), place(j)) = normal_(place(j), place(i)) = upper(i, j);
    }
    solution.topRows(1 + known_terms_) = branch_.mixing.topRows(1 + known_terms_);
    add_product(view(kernel_factor_), view(branch_.mixing).middle_rows(1 + known_terms_, known_centres_),
                view(solution).middle_rows(1 + terms, known_centres_));
    return product(normal_, solution);
  }

  /// Adds their features to the normal matrix, and returns the matrix that takes their outputs to the right sides.
  Matrix<double> add_functions(Index first, const Matrix<double>& coordinates, const RowVector<double>& weights) {
    const Index terms = coordinates.cols();
    const Index centres = branch_.gaussians.size();
    Matrix<double> features = large_matrix<double>(branch_.features(), coordinates.rows());
    features.row(0).setOnes();
    transpose(view(coordinates), view(features).middle_rows(1, terms));
    const View<double> gaussians = view(features).middle_rows(1 + terms, centres);
    if (orthonormal_.size() > 0) {
      copy_entries(view(orthonormal_).middle_cols(first, gaussians.cols), gaussians);
    } else {
      copy_entries(view(branch_.gaussians.at(scaled_columns(coordinates, branch_.span->metric))), gaussians);
      solve_transposed(view(kernel_factor_), gaussians);
    }
    features = scaled_columns(std::move(features), weights);
    add_gram(view(transpose_of(features)), normal_);
    return scaled_columns(std::move(features), weights);
  }

  Matrix<double> factorise_normal_equations() {
    memory_.kernel_factor = packed_triangle(kernel_factor_);
    memory_.normal_matrix = packed_triangle(normal_);
    // Wide Gaussians reproduce the constant and the linear terms, so with a tiny ridge the matrix is singular to
    // rounding. A shift just above its rounding errors settles those directions.
    if (branch_.gaussians.size() > 0) normal_.diagonal() *= 1 + 1e-13;
    return cholesky(std::move(normal_));
  }

  /// What each row of the solved right sides may lose and leave the error as it is.
  double row_tolerance(const Matrix<double>& sides) const {
    const double share = static_cast<double>(memory_.functions) / static_cast<double>(sides.rows());
    return std::max(4 * std::numeric_limits<double>::epsilon() * sides.norm(), 1e-3 * memory_.error * std::sqrt(share));
  }

  /// The fewest basis functions for the solved right sides. Their coefficients go to the mixing matrix.
  Matrix<double> exact_basis(Matrix<double> sides) {
    RowVector<double> scales(sides.cols());
    for (Index i = 0; i < scales.size(); ++i) scales[i] = memory_.channel_scales[i % memory_.channel_scales.size()];
    sides = scaled_columns(std::move(sides), scales);
    const Index size = sides.rows();
    const double tolerance = row_tolerance(sides);
    RowSpace space = row_space(std::move(sides), tolerance, size);
    if (space.basis.rows() == 0) space = {Matrix<double>::Zero(size, 1), Matrix<double>::Zero(1, scales.size())};

    // The basis functions carry the magnitudes, so that the interpolation is chosen for those that matter.
    const RowVector<double> norms = column_sizes(space.coordinates).cwiseMax(1e-300);
    for (Index i = 0; i < norms.size(); ++i) space.basis.row(i) *= norms[i];
    branch_.mixing = scaled_columns(std::move(space.coordinates), norms.cwiseInverse());
    return scaled_columns(std::move(space.basis), scales.cwiseInverse());
  }

  /// The same for right sides that are left [earlier; outputs]. A sketch shows the span of their columns.
  template <class Scalar>
  Matrix<Scalar> sketched_basis(const Matrix<double>& left, const Matrix<Scalar>& earlier,
                                const Matrix<Scalar>& outputs) {
    const Index size = left.rows();
    Matrix<double> sketch(left.cols(), sketch_factor * size);
    spread_sketch<Scalar>(view(earlier), memory_.channel_scales, view(sketch).middle_rows(0, earlier.rows()));
    spread_sketch<Scalar>(view(outputs), memory_.channel_scales,
                          view(sketch).middle_rows(earlier.rows(), outputs.rows()));
    sketch = product(left, sketch);
    Matrix<double> span = row_space(transpose_of(sketch), row_tolerance(sketch) / sketch_factor, size).basis;
    if (span.rows() == 0) span = Matrix<double>::Zero(1, size);
    branch_.mixing = transpose_of(span);

    const Matrix<double> readout = product(span, left);
    Matrix<Scalar> basis = large_matrix<Scalar>(span.rows(), outputs.cols());
    parallel_blocks(basis.cols(), 384, [&](Index first, Index count) {
      Matrix<double> part = Matrix<double>::Zero(basis.rows(), count);
      if (earlier.size() > 0) add_product<Scalar>(view(readout), view(earlier).middle_cols(first, count), view(part));
      add_product<Scalar>(view(readout).middle_cols(earlier.rows(), outputs.rows()),
                          view(outputs).middle_cols(first, count), view(part));
      basis.middleCols(first, count) = part.cast<Scalar>();
    });
    return basis;
  }

  RbonBranch branch_;
  RbonMemory memory_;
  Matrix<double> kernel_factor_;
  Matrix<double> normal_;  ///< its upper triangle
  /// The orthonormalised Gaussians of the new functions, if choosing the centres gave them all.
  Matrix<double> orthonormal_;
  Index known_terms_, known_centres_;
};

}  // namespace oplearn::detail

// The default RBON's weighted ridge regression on a constant, linear terms and Gaussians. It keeps only the normal
// equations, so a first fit and a later update are the same step.
//
// The Gaussians are orthonormalised in their kernel's inner product, by the Cholesky factor of their values at the
// centres. A plain ridge on those is kernel ridge regression, and a centre added later brings a feature that is zero
// on the earlier functions, as does a new axis of the span. So features can be added after those functions are gone.
#pragma once

#include <limits>
#include <optional>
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
  prefer_huge_pages(packed.data(), packed.size() * sizeof(double));
  fill_rows(n, n, [&](Index i) { copy_values(&upper(i, i), packed.data() + i * (2 * n + 1 - i) / 2, n - i); });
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
      PivotedCholesky centres = add_centres(rows_of(points, pool), memory_.ridge / functions);
      if (std::ssize(pool) < points.rows() || branch_.gaussians.normalised) return;
      for (const Index place : centres.order()) factor_functions_.push_back(pool[place]);
      factor_ = std::move(centres);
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
    for (Index first = 0; first < outputs.rows(); first += function_block) {
      const Index count = std::min(function_block, outputs.rows() - first);
      const Matrix<double> left = add_functions(first, count, coordinates, weights);
      if (wide) transpose(view(left), view(sides).middle_cols(basis.rows() + first, count));
      if (!wide) add_product<Scalar>(transposed(view(left)), view(outputs).middle_rows(first, count), view(sides));
    }
    factor_.reset();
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
  static constexpr Index function_block = 512;

  void add_landmarks(const Matrix<double>& coordinates) {
    Landmarks& landmarks = branch_.landmarks;
    const Index known = landmarks.points.cols();
    Matrix<double> candidates = padded(transpose_of(landmarks.points), known + coordinates.rows(), coordinates.cols());
    candidates.bottomRows(coordinates.rows()) = coordinates;
    landmarks.points = farthest_points(candidates, 256);
    const double reach = landmark_reach(landmarks.points, candidates);
    landmarks.reach = reach > 0 ? reach : 1e-6;
  }

  PivotedCholesky add_centres(const Matrix<double>& points, double tolerance) {
    PivotedCholesky centres =
        pick_centres(points, memory_.width, tolerance, memory_.centre_limit, orthonormal_gaussians(points));
    const Index size = centres.factor().cols, added = size - known_centres_;
    kernel_factor_ = padded(kernel_factor_, size, size);
    share_transpose(centres.factor().middle_rows(0, added), view(kernel_factor_).middle_cols(known_centres_, added));
    Gaussians& gaussians = branch_.gaussians;
    gaussians.centres = padded(gaussians.centres, points.cols(), size);
    transpose(view(rows_of(points, centres.pivots())), view(gaussians.centres).middle_cols(known_centres_, added));
    gaussians.spreads.setConstant(size, memory_.width);
    return centres;
  }

  /// points x centres.
  Matrix<double> orthonormal_gaussians(const Matrix<double>& points) const {
    Matrix<double> values = branch_.gaussians.at(points);
    solve_transposed(view(kernel_factor_), view(values));
    return transpose_of(values);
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

  /// Adds `count` functions to the normal matrix; after a pass over all of them, it holds each once. Returns the
  /// features of those from `first` on times their squared weights, which take their outputs to the right sides.
  Matrix<double> add_functions(Index first, Index count, const Matrix<double>& coordinates,
                               const RowVector<double>& weights) {
    const Index terms = coordinates.cols(), size = branch_.features();
    Matrix<double> features = large_matrix<double>(count, size);
    const auto write = [&](Index row, Index function, const double* gaussians, int power) {
      const double weight = features(row, 0) = power == 1 ? weights[function] : weights[function] * weights[function];
      set_sum(nullptr, weight, view(coordinates).row(function), view(features).row(row) + 1, terms);
      set_sum(nullptr, weight, gaussians, view(features).row(row) + 1 + terms, size - 1 - terms);
    };
    if (!factor_) {
      const Matrix<double> gaussians =
          orthonormal_gaussians(scaled_columns(coordinates.middleRows(first, count), branch_.span->metric));
      for (const int power : {1, 2}) {
        fill_rows(count, size, [&](Index i) { write(i, first + i, view(gaussians).row(i), power); });
        if (power == 1) add_gram(view(features), normal_);
      }
      return features;
    }
    // In the factor's order each function has one feature more than the last, and the zeros after it cost nothing.
    const View<const double> factor = factor_->factor();
    fill_rows(count, size, [&](Index i) { write(i, factor_functions_[first + i], factor.row(first + i), 1); });
    add_gram(view(features), normal_, 2 + terms + known_centres_ + first);
    fill_rows(factor.rows, size, [&](Index i) {
      const Index function = factor_functions_[i];
      if (function >= first && function < first + count) write(function - first, function, factor.row(i), 2);
    });
    return features;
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
  /// The orthonormalised Gaussians of the new functions, if choosing the centres gave them all, and whose each row is.
  std::optional<PivotedCholesky> factor_;
  std::vector<Index> factor_functions_;
  Index known_terms_, known_centres_;
};

}  // namespace oplearn::detail

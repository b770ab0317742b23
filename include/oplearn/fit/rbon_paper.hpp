// The algorithm of "Radial Basis Operator Networks" (section 2.2), for RBON, NRBON and F-RBON, in factored form.
//
// B (J x M) and T (L x N) hold the Gaussians of the inputs and the queries, and V (J x L) the outputs. Each query's
// design matrix is a Kronecker product, and pinv(B kron t) = pinv(B) kron t' / |t|^2, so the average of the L
// solutions is W = pinv(B) V T~ / L, where T~ is T with each row divided by its squared norm. The raw output B W T'
// has the same span and singular values as B W R', where T = Q R, so the last linear map is pinv([B W R', 1]) V.
#pragma once

#include <iomanip>
#include <vector>

#include "oplearn/fit/rbon_options.hpp"
#include "oplearn/fit/rbon_summaries.hpp"
#include "oplearn/math/dft.hpp"
#include "oplearn/math/kmeans.hpp"
#include "oplearn/math/row_space.hpp"

namespace oplearn::detail {

/// A cluster without extent, or without points, takes the distance to the nearest other centre instead.
inline RowVector<double> cluster_spreads(const Matrix<double>& points, const Clusters& clusters, SpreadRule rule) {
  const Matrix<double>& centres = clusters.centres;
  Matrix<double> sums = Matrix<double>::Zero(centres.rows(), points.cols());  // of the offsets from the centre
  Matrix<double> squares = sums;
  std::vector<double> sizes(centres.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const Index c = clusters.labels[i];
    sizes[c] += 1;
    for (Index k = 0; k < points.cols(); ++k) {
      const double offset = points(i, k) - centres(c, k);
      sums(c, k) += offset;
      squares(c, k) += offset * offset;
    }
  }
  const Matrix<double> gaps = squared_distances(centres, transpose_of(centres));
  RowVector<double> spreads = RowVector<double>::Zero(centres.rows());
  for (Index c = 0; c < centres.rows(); ++c) {
    double gap = infinity<>;
    for (const double squared : gaps.row(c)) gap = squared > 0 ? std::min(gap, std::sqrt(squared)) : gap;
    for (Index k = 0; k < points.cols() && sizes[c] > 1 && !(rule == SpreadRule::distance && std::isfinite(gap)); ++k) {
      const double scatter = std::max(0.0, squares(c, k) - sums(c, k) * sums(c, k) / sizes[c]);
      spreads[c] += rule == SpreadRule::scatter ? scatter / 2 : std::sqrt(scatter / (sizes[c] - 1));
    }
    if (rule == SpreadRule::scatter) spreads[c] = std::sqrt(spreads[c]);
    if (spreads[c] <= 1e-13 * centres.row(c).norm()) spreads[c] = std::isfinite(gap) ? gap : 1;
  }
  return spreads;
}

/// `layer` names it in errors.
inline Gaussians place_gaussians(const char* layer, const Matrix<double>& points, Index count,
                                 const GivenGaussians& given, SpreadRule rule, const RbonOptions& options) {
  require(given.spreads.size() == 0 || (given.spreads.size() == given.centres.rows() && given.spreads.minCoeff() > 0),
          "the ", layer, " needs one positive spread for each of its ", given.centres.rows(), " given centres");
  const bool by_hand = given.centres.size() > 0;
  require(!by_hand || (given.centres.cols() == points.cols() && given.centres.rows() <= 1000), "the ", layer,
          "'s centres are ", given.centres.rows(), " x ", given.centres.cols(), " but need up to 1000 rows of ",
          points.cols(), " values");
  require_finite_rows("given centres", given.centres);
  const Clusters clusters =
      by_hand ? clusters_around(points, given.centres) : kmeans(points, count, options.kmeans_starts, options.seed);
  return {
      transpose_of(clusters.centres),
      given.spreads.size() > 0 ? RowVector<double>(given.spreads.transpose()) : cluster_spreads(points, clusters, rule),
      options.variant == RbonVariant::nrbon};
}

/// A layer at its training points, one Gaussian a row.
struct LayerValues {
  Matrix<double> plain;    ///< the weights are solved for with these, even in an NRBON
  Matrix<double> output;   ///< normalised in an NRBON
  RowVector<double> sums;  ///< what that divided by, at each point

  LayerValues(Gaussians gaussians, const Matrix<double>& points)
      : plain(gaussians.at(points)), output(plain), sums(RowVector<double>::Ones(points.rows())) {
    if (!std::exchange(gaussians.normalised, false)) return;
    plain = gaussians.at(points);
    sums = column_sums(plain);
  }
};

/// All that the weights need of the trunk and the outputs.
struct TrunkProjection {
  /// V T~ / L as J x (parts * channels * N): the real parts and, if there are any, the imaginary ones after them.
  Matrix<double> outputs;
  Matrix<double> factor;  ///< R', N x rank
  Index parts = 1;
};

/// With a `grid`, V stands for the outputs' Fourier transforms over it. The transform is symmetric, so it is applied
/// to the N columns of T~ instead of the J functions.
template <class Scalar>
TrunkProjection project_on_trunk(const OperatorDataset<Scalar>& data, const LayerValues& trunk, const Shape& grid) {
  const Index size = trunk.plain.rows();
  const Index points = data.points();
  const RowVector<double> squares = column_sums(trunk.plain.cwiseAbs2());
  Matrix<double> dual = trunk.plain;
  const RowVector<double> factors = trunk.sums.cwiseQuotient(squares.cwiseMax(1e-300)) / static_cast<double>(points);
  for (Index n = 0; n < size; ++n) dual.row(n) = dual.row(n).cwiseProduct(factors);
  if (!grid.empty()) dual = dft_of_real_rows(dual, grid);

  const Index channels = data.layout.channels;
  const bool complex = data.layout.complex_outputs;
  TrunkProjection projection{Matrix<double>(data.functions(), channels * dual.rows()),
                             row_space(trunk.output, 0, size).coordinates, complex || !grid.empty() ? 2 : 1};
  // Whole registers of columns take less time than the odd ones.
  const Matrix<double> columns = transpose_of(padded(dual, 8 * divide_up(dual.rows(), 8), points));
  parallel_blocks(data.functions(), 16, [&](Index first, Index count) {
    Matrix<double> scratch;
    Matrix<double> sums(count, columns.cols());
    const View<const double> values = in_double(view(data.outputs).middle_rows(first, count), scratch);
    for (Index c = 0; c < channels; ++c) {
      LeftFactor<double> channel = values.middle_cols(c, 1);
      channel.column_stride = channels;
      multiply(channel, view(columns), view(sums));
      for (Index part = 0; part * size < dual.rows(); ++part) {
        const Index block = complex ? c % 2 * (channels / 2) + c / 2 : part * channels + c;
        projection.outputs.block(first, block * size, count, size) = sums.middleCols(part * size, size);
      }
    }
  });
  if (!std::isfinite(projection.outputs.sum())) channel_squares(data);  // which names the cause
  return projection;
}

/// The paper's weights W, M x (parts * channels * N). `projected` holds rows of `TrunkProjection::outputs`.
inline Matrix<double> paper_weights(const LayerValues& branch, Matrix<double> projected) {
  const SingularValues svd = singular_values(branch.plain);
  for (Index j = 0; j < projected.rows(); ++j) projected.row(j) *= branch.sums[j];
  Matrix<double> coordinates = product(svd.right, projected);
  for (Index i = 0; i < coordinates.rows(); ++i) coordinates.row(i) /= svd.values[i];
  return transposed_product(view(svd.left), view(coordinates));
}

/// The real part of the prediction is [1, Gaussians] mixing readout [Re V; Im V].
struct PaperSolution {
  Matrix<double> mixing;   ///< (1 + M) x rank
  Matrix<double> readout;  ///< rank x (parts * J)
};

inline PaperSolution solve_last_map(const LayerValues& branch, const Matrix<double>& weights,
                                    const TrunkProjection& trunk) {
  const Index size = trunk.factor.rows();
  const Index rank = trunk.factor.cols();
  const Index channels = weights.cols() / size / trunk.parts;
  const Index functions = branch.output.cols();
  Matrix<double> features = Matrix<double>::Ones(1 + weights.rows(), functions);
  features.bottomRows(weights.rows()) = branch.output;

  // Z = features' (maps[0] + i maps[1]). Each channel is scaled like the constant, so units cannot decide the rank.
  const Index width = channels * rank + 1;
  std::vector<Matrix<double>> maps(trunk.parts, Matrix<double>::Zero(features.rows(), width));
  maps[0](0, width - 1) = 1;
  for (Index c = 0; c < channels; ++c) {
    double norm = 0;
    for (Index part = 0; part < trunk.parts; ++part) {
      const Matrix<double> map =
          product(view(weights).middle_cols((part * channels + c) * size, size), view(trunk.factor));
      norm = std::hypot(norm, transposed_product(view(map), view(branch.output)).stableNorm());
      maps[part].block(1, c * rank, map.rows(), rank) = map;
    }
    for (auto& map : maps)
      map.middleCols(c * rank, rank) *= norm > 0 ? std::sqrt(static_cast<double>(functions)) / norm : 0;
  }

  // A complex least-squares problem is the real one with the matrix [Re Z, -Im Z; Im Z, Re Z].
  Matrix<double> real_map = padded(maps[0], features.rows(), trunk.parts * width);
  Matrix<double> system = Matrix<double>::Zero(trunk.parts * width, trunk.parts * functions);  // transposed
  if (trunk.parts == 2) {
    Matrix<double> imaginary_map = padded(maps[1], features.rows(), 2 * width);
    imaginary_map.rightCols(width) = maps[0];
    real_map.rightCols(width) = -maps[1];
    add_product(transposed(view(imaginary_map)), view(features), view(system).middle_cols(functions, functions));
  }
  add_product(transposed(view(real_map)), view(features), view(system).middle_cols(0, functions));
  SingularValues svd = singular_values(system);
  for (Index i = 0; i < svd.left.rows(); ++i) svd.left.row(i) /= svd.values[i];
  return {product(real_map, transpose_of(svd.left)), std::move(svd.right)};
}

/// The output basis. With `complex`, pairs of columns of `outputs` are real and imaginary parts.
template <class Scalar>
Matrix<double> read_out(const PaperSolution& solution, const Matrix<Scalar>& outputs, bool complex) {
  Matrix<double> basis = Matrix<double>::Zero(solution.readout.rows(), outputs.cols());
  add_product<Scalar>(view(solution.readout), view(outputs), view(basis));
  if (!complex) return basis;
  Matrix<double> other = Matrix<double>::Zero(basis.rows(), basis.cols());
  add_product<Scalar>(view(solution.readout).middle_cols(outputs.rows(), outputs.rows()), view(outputs), view(other));
  for (Index i = 0; i < basis.size(); i += 2) {  // the imaginary part of the prediction is the real part for -i V
    basis.data()[i] += other.data()[i + 1];
    basis.data()[i + 1] -= other.data()[i];
  }
  return basis;
}

}  // namespace oplearn::detail

// The proper orthogonal decomposition (POD) of a data set's scaled outputs.
#pragma once

#include <algorithm>
#include <limits>

#include "oplearn/fit/array_training.hpp"
#include "oplearn/math/row_space.hpp"

namespace oplearn::detail {

/// outputs = coefficients basis, scaled so that an error has the same mean square in both.
struct OutputModes {
  Matrix<double> coefficients;  ///< functions x rank, in the training's order
  Matrix<double> basis;         ///< rank x values, with orthogonal rows
  double lost = 0;              ///< the weighted mean square of what the basis cannot hold
};

/// With at most `rank_limit` modes, and none that only rounding needs. The weights make them best for relative errors.
template <class Scalar>
OutputModes output_modes(const ArrayTraining<Scalar>& training, Index rank_limit, double tolerance) {
  const OperatorDataset<Scalar>& data = training.data;
  const Index values = data.outputs.cols();
  const Scaler<Scalar> scaler = spread_out(training.parts.outputs, cycle(values, data.layout.channels));
  const RowVector<double> mean = scaler.mean.template cast<double>();
  const RowVector<double> factors = scaler.scale.template cast<double>().cwiseInverse();
  const auto weighted_rows = [&](Index first, Index count) {
    Matrix<double> rows = large_matrix<double>(count, values);
    for (Index i = 0; i < count; ++i) {
      const Index row = training.order[first + i];
      rows.row(i) =
          training.weights[row] * (data.outputs.row(row).template cast<double>() - mean).cwiseProduct(factors);
    }
    return rows;
  };
  // The span grows a block of functions at a time, so the outputs are never copied whole.
  const Index block = std::max<Index>((1 << 22) / values, 64);
  const Index span_limit = std::min(values, 2 * rank_limit);
  const double unit = std::sqrt(static_cast<double>(values));
  tolerance = std::max(tolerance, 2.0 * std::numeric_limits<Scalar>::epsilon()) * unit;
  Matrix<double> span(0, values);
  Matrix<double> coordinates = Matrix<double>::Zero(data.functions(), std::min(span_limit, data.functions()));
  double squares = 0;
  for (Index first = 0; first < data.functions(); first += block) {
    Matrix<double> rows = weighted_rows(first, std::min(block, data.functions() - first));
    squares += rows.squaredNorm();
    RowSpace space = row_space(std::move(rows), tolerance, span_limit, std::move(span));
    coordinates.block(first, 0, space.coordinates.rows(), space.coordinates.cols()) = space.coordinates;
    span = std::move(space.basis);
  }
  if (span.rows() == 0) return {Matrix<double>::Zero(data.functions(), 1), Matrix<double>::Zero(1, values)};
  coordinates.conservativeResize(Eigen::NoChange, span.rows());

  OutputModes modes{std::move(coordinates), std::move(span)};
  const Index rank = std::min(rank_limit, modes.basis.rows());
  if (rank < modes.basis.rows() || rank <= 256) {
    const Matrix<double> axes = principal_axes(gram_matrix(modes.coefficients)).topRows(rank);
    modes = {product(modes.coefficients, transpose_of(axes)), product(axes, modes.basis)};
  }
  modes.lost = std::max(0.0, (1 - 1e-12) * squares - modes.coefficients.squaredNorm()) /
               static_cast<double>(data.outputs.size());
  const double scale = unit / std::sqrt(static_cast<double>(rank));
  modes.basis *= scale;
  for (Index i = 0; i < data.functions(); ++i) modes.coefficients.row(i) /= scale * training.weights[training.order[i]];
  return modes;
}

}  // namespace oplearn::detail

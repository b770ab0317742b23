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
  Vector<double> outside;       ///< in its place, that part's weighted norm in each function
};

/// The scaled outputs times their weights, in the training's order. They come in blocks, so they are never copied
/// whole.
template <class Scalar>
class WeightedOutputs {
 public:
  explicit WeightedOutputs(const ArrayTraining<Scalar>& training) : training_(training) {}

  Index values() const { return training_.data.outputs.cols(); }
  /// The norm of a row whose errors have this size, or that of rounding if it is larger.
  double row_tolerance(double size) const {
    return std::max(size, 2.0 * std::numeric_limits<Scalar>::epsilon()) * std::sqrt(static_cast<double>(values()));
  }

  /// Calls use(first function, rows).
  template <class Use>
  void for_blocks(const Use& use) const {
    const OperatorDataset<Scalar>& data = training_.data;
    const Scaler<Scalar> scaler = spread_out(training_.parts.outputs, cycle(values(), data.layout.channels));
    const RowVector<double> mean = scaler.mean.template cast<double>();
    const RowVector<double> factors = scaler.scale.template cast<double>().cwiseInverse();
    const Index block = std::max<Index>((1 << 22) / values(), 64);
    for (Index first = 0; first < data.functions(); first += block) {
      Matrix<double> rows = large_matrix<double>(std::min(block, data.functions() - first), values());
      fill_rows(rows.rows(), values(), [&](Index i) {
        const Index row = training_.order[first + i];
        rows.row(i) =
            training_.weights[row] * (data.outputs.row(row).template cast<double>() - mean).cwiseProduct(factors);
      });
      use(first, std::move(rows));
    }
  }

  /// From coordinates of these rows in an orthonormal basis. Returns the factor by which errors shrink.
  double rescale(OutputModes& modes) const {
    const double scale = std::sqrt(static_cast<double>(values())) / std::sqrt(static_cast<double>(modes.basis.rows()));
    modes.basis *= scale;
    for (Index i = 0; i < modes.coefficients.rows(); ++i) {
      modes.coefficients.row(i) /= scale * training_.weights[training_.order[i]];
    }
    return scale;
  }

 private:
  const ArrayTraining<Scalar>& training_;
};

/// With at most `rank_limit` modes, and none that only rounding needs. The weights make them best for relative errors.
template <class Scalar>
OutputModes output_modes(const ArrayTraining<Scalar>& training, Index rank_limit, double tolerance) {
  const OperatorDataset<Scalar>& data = training.data;
  const WeightedOutputs outputs(training);
  const Index values = outputs.values();
  const Index span_limit = std::min(values, 2 * rank_limit);
  Matrix<double> span(0, values);
  Matrix<double> coordinates = Matrix<double>::Zero(data.functions(), std::min(span_limit, data.functions()));
  double squares = 0;
  outputs.for_blocks([&](Index first, Matrix<double> rows) {
    squares += rows.squaredNorm();
    RowSpace space = row_space(std::move(rows), outputs.row_tolerance(tolerance), span_limit, std::move(span));
    coordinates.block(first, 0, space.coordinates.rows(), space.coordinates.cols()) = space.coordinates;
    span = std::move(space.basis);
  });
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
  outputs.rescale(modes);
  return modes;
}

/// The modes that a linear map of these features and a constant can give, however many more the outputs have. There
/// is a row of features for each function, in the training's order.
template <class Scalar>
OutputModes reachable_modes(const ArrayTraining<Scalar>& training, const Matrix<double>& features, double tolerance) {
  const WeightedOutputs outputs(training);
  const Index functions = features.rows(), size = features.cols() + 1;
  Matrix<double> design = padded(features, functions, size);
  for (Index i = 0; i < functions; ++i) {
    design(i, size - 1) = 1;
    design.row(i) *= training.weights[training.order[i]];
  }
  const Matrix<double> reach = row_space(transpose_of(design), 1e-15 * design.norm(), size).basis;
  Matrix<double> reached = large_zeros(reach.rows(), outputs.values());
  outputs.for_blocks([&](Index first, const Matrix<double>& rows) {
    add_product(view(reach).middle_cols(first, rows.rows()), view(rows), view(reached));
  });
  OutputModes modes{.basis = row_space(std::move(reached), outputs.row_tolerance(tolerance), size).basis,
                    .outside = Vector<double>(functions)};
  if (modes.basis.rows() == 0) modes.basis.setZero(1, outputs.values());
  modes.coefficients.resize(functions, modes.basis.rows());
  outputs.for_blocks([&](Index first, Matrix<double> rows) {
    modes.coefficients.middleRows(first, rows.rows()) = deflate(rows, view(modes.basis));
    modes.outside.segment(first, rows.rows()) = rows.rowwise().norm();
  });
  modes.outside /= outputs.rescale(modes);
  return modes;
}

}  // namespace oplearn::detail

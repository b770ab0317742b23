// The span of the training inputs. A new input is projected on it, because the data says nothing about the rest.
#pragma once

#include <limits>
#include <utility>

#include "oplearn/data/operator_dataset.hpp"
#include "oplearn/math/row_space.hpp"
#include "oplearn/models/rbon_branch.hpp"

namespace oplearn::detail {

inline constexpr Index span_rank_limit = 1000;
/// Past this rank the principal axes take seconds, and the pivoted ones stand in for them.
inline constexpr Index rotation_limit = 400;

/// The relative rounding of the values, which may have been stored as floats on their way here.
inline double precision_of(const Matrix<double>& values) {
  const bool single = std::all_of(values.data(), values.data() + values.size(), [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value;
  });
  return single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

/// Adds the directions in which `inputs` leave the span by more than their rounding, and returns their coordinates.
inline Matrix<double> extend_span(InputSpan& span, Matrix<double> inputs) {
  const double precision = precision_of(inputs);
  RowVector<double> largest = RowVector<double>::Zero(inputs.cols());
  for (Index j = 0; j < inputs.rows(); ++j) {
    inputs.row(j) = (inputs.row(j) - span.mean).cwiseProduct(span.scale);
    largest = largest.cwiseMax(inputs.row(j).cwiseAbs());
  }
  for (Index s = 0; s < largest.size(); ++s) largest[s] += largest[s] > 0 ? std::abs(span.mean[s]) * span.scale[s] : 0;
  const double tolerance = (precision + 16 * std::numeric_limits<double>::epsilon()) * largest.norm();
  require(std::isfinite(tolerance), "the inputs are too large to square; rescale them");
  RowSpace space = row_space(std::move(inputs), tolerance, span_rank_limit, transpose_of(span.axes));
  span.axes = transpose_of(space.basis);
  return std::move(space.coordinates);
}

/// The training inputs in their principal axes, scaled to a mean squared norm of 1.
struct PrincipalInputs {
  InputSpan span;
  Matrix<double> coordinates;
  /// The largest ratio of two varying sensors' standard deviations within one input function.
  double imbalance = 1;

  /// Every input function gets the same share, and with `per_sensor` so does every sensor in it.
  PrincipalInputs(const Matrix<double>& inputs, const OperatorLayout& layout, bool per_sensor) {
    const auto count = static_cast<double>(inputs.rows());
    RowVector<double> shift = RowVector<double>::Zero(inputs.cols());  // so a constant sensor's mean is exact
    for (Index j = 0; j < inputs.rows(); ++j) shift += inputs.row(j) - inputs.row(0);
    span.mean = inputs.row(0) + shift / count;
    RowVector<double> variances = RowVector<double>::Zero(inputs.cols());
    for (Index j = 0; j < inputs.rows(); ++j) variances += (inputs.row(j) - span.mean).cwiseAbs2() / count;
    require(std::isfinite(variances.sum()), "the inputs are too large to square; rescale them");
    const double precision = precision_of(inputs);
    const auto varies = [&](Index s) { return std::sqrt(variances[s]) > precision * std::abs(span.mean[s]); };

    span.scale.resize(inputs.cols());
    Index first = 0;
    for (const Shape& shape : layout.input_shapes) {
      const Index size = point_count(shape);
      double total = 0, least = infinity<>, most = 0, varying = 0;
      for (Index s = first; s < first + size; ++s) {
        if (!varies(s)) continue;
        total += variances[s];
        least = std::min(least, variances[s]);
        most = std::max(most, variances[s]);
        varying += 1;
      }
      imbalance = std::max(imbalance, std::sqrt(most / least));
      if (total == 0) total = span.mean.segment(first, size).squaredNorm();
      for (Index s = first; s < first + size; ++s) {
        span.scale[s] = 1 / std::sqrt(per_sensor && varies(s) ? varying * variances[s] : total > 0 ? total : 1);
      }
      first += size;
    }
    span.scale /= std::sqrt(static_cast<double>(layout.input_shapes.size()));
    span.axes.resize(inputs.cols(), 0);
    coordinates = extend_span(span, inputs);
    if (coordinates.cols() <= rotation_limit) rotate(transpose_of(principal_axes(gram_matrix(coordinates))));
  }

  /// The columns of `rotation` are the new axes in the present coordinates.
  void rotate(const Matrix<double>& rotation) {
    coordinates = product(coordinates, rotation);
    span.axes = product(span.axes, rotation);
  }
};

}  // namespace oplearn::detail

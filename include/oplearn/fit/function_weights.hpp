// Scales and weights with which a least-squares fit minimises relative errors, and counts every channel alike.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/data/operator_dataset.hpp"
#include "oplearn/math/dense.hpp"

namespace oplearn::detail {

/// Each function's squared norm in each channel, functions x channels.
template <class Scalar>
Matrix<double> channel_squares(const OperatorDataset<Scalar>& data) {
  const Index channels = data.layout.channels;
  Matrix<double> squares = Matrix<double>::Zero(data.functions(), channels);
  parallel_blocks(data.functions(), 16, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      if (channels == 1) {
        squares(j, 0) = data.outputs.row(j).template cast<double>().squaredNorm();
        continue;
      }
      const Scalar* value = view(data.outputs).row(j);
      for (Index point = data.points(); point > 0; --point) {
        for (Index c = 0; c < channels; ++c, ++value) squares(j, c) += double{*value} * *value;
      }
    }
  });
  if (!std::isfinite(squares.sum())) {
    data.check();
    fail("the outputs are too large to square; rescale them");
  }
  return squares;
}

/// The factors that give all channels the same share, and the average function a norm of 1.
inline RowVector<double> channel_scales(const Matrix<double>& squares, bool complex) {
  RowVector<double> scales = column_sums(squares);
  for (Index c = 0; complex && c < scales.size(); c += 2) scales[c] = scales[c + 1] = (scales[c] + scales[c + 1]) / 2;
  for (double& scale : scales) {
    scale = scale > 0 ? std::sqrt(static_cast<double>(squares.rows()) / static_cast<double>(squares.cols())) /
                            std::sqrt(scale)
                      : 1;
  }
  return scales;
}

/// 1 / the norm of each scaled function, so that weighted errors are relative ones. The weights have a ceiling,
/// or the noise in a function near zero would decide the fit.
inline RowVector<double> function_weights(const Matrix<double>& squares, const RowVector<double>& scales) {
  RowVector<double> weights(squares.rows());
  for (Index j = 0; j < squares.rows(); ++j) {
    weights[j] = 1 / std::max(0.05, std::sqrt(squares.row(j).cwiseProduct(scales).dot(scales)));
  }
  return weights;
}

}  // namespace oplearn::detail

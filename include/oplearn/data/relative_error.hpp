// The relative L2 error of functions: |truth - prediction| / |truth| over all points.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Of a set of functions.
struct RelativeError {
  double mean = missing<>;
  double margin = missing<>;  ///< 1.96 standard errors: half the 95% interval of the mean. One function has none.
  double median = missing<>;
  double worst = missing<>;
};

/// From each function's squared norms. A function that is zero everywhere is measured against the root mean square
/// norm of the set, and if all are zero the errors are absolute.
inline RelativeError summarise_errors(const Vector<double>& squared_errors, const Vector<double>& squared_norms) {
  const Index count = squared_errors.size();
  require(count > 0, "there are no functions to measure an error on");
  const double typical = squared_norms.mean() > 0 ? squared_norms.mean() : 1;
  Vector<double> errors =
      (squared_errors.array() / (squared_norms.array() > 0).select(squared_norms.array(), typical)).sqrt();
  RelativeError summary{.mean = errors.mean()};
  if (std::isnan(summary.mean)) return summary;
  if (count > 1) {
    const double variance = (errors.array() - summary.mean).square().sum() / static_cast<double>(count - 1);
    summary.margin = 1.96 * std::sqrt(variance / static_cast<double>(count));
  }
  std::sort(errors.begin(), errors.end());
  summary.median = (errors[(count - 1) / 2] + errors[count / 2]) / 2;
  summary.worst = errors[count - 1];
  return summary;
}

/// Rows are functions, real or complex.
template <class Truth, class Prediction>
RelativeError relative_error(const Eigen::MatrixBase<Truth>& truth, const Eigen::MatrixBase<Prediction>& prediction) {
  require(truth.rows() == prediction.rows() && truth.cols() == prediction.cols(), "the truth is ", truth.rows(), " x ",
          truth.cols(), " but the prediction is ", prediction.rows(), " x ", prediction.cols());
  return summarise_errors((truth - prediction).rowwise().squaredNorm().template cast<double>(),
                          truth.rowwise().squaredNorm().template cast<double>());
}

}  // namespace oplearn

// How far validation supports the bolder forecasts over the safe one.
#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/data/windows.hpp"
#include "oplearn/models/range_fade.hpp"

namespace oplearn {

/// forecast = safe + fade * (levels * (linear - safe) + networks * (network - safe)), with weights per output that
/// are not negative and sum to at most 1.
struct ForecastBlend {
  Vector<double> levels;
  Vector<double> networks;
};

/// Forecasts of the same rows, each made by models that saw only the rows before its fold.
template <class Scalar>
struct FoldForecasts {
  std::vector<Index> origins;
  Matrix<Scalar> safe, linear, network;
};

template <class Scalar>
class BlendChooser {
 public:
  BlendChooser(const Windows<Scalar>& windows, bool strict, const FoldForecasts<Scalar>& forecasts)
      : shape_(windows.shape()),
        forecasts_(forecasts),
        outcomes_(forecasts.safe),
        fades_(outcomes_.rows(), shape_.horizon) {
    Matrix<Scalar> window(1, shape_.window_size());
    Index row = 0;
    for (const Fold& fold : windows.forward_folds()) {
      RangeFade fade;
      fade.cover(windows.signals(), fold.cut);
      for (; row < outcomes_.rows() && forecasts.origins[row] + shape_.horizon < fold.end; ++row) {
        windows.signals().write_window(shape_, forecasts.origins[row], window.data());
        windows.signals().write_outcome(shape_, forecasts.origins[row], view(outcomes_).row(row));
        fade.forward(shape_, strict, view(window), view(fades_).middle_rows(row, 1));
      }
    }
  }

  ForecastBlend choose() const {
    ForecastBlend blend{Vector<double>::Zero(shape_.outputs), Vector<double>::Zero(shape_.outputs)};
    for (Index output = 0; output < shape_.outputs; ++output) choose_weights(output, blend);
    return blend;
  }

  Matrix<Scalar> blended(const ForecastBlend& blend) const {
    Matrix<Scalar> result = forecasts_.safe;
    for (Index i = 0; i < result.rows(); ++i) {
      for (Index value = 0; value < result.cols(); ++value) {
        const Index output = value % shape_.outputs;
        const Eigen::Vector3d weights(0, blend.levels(output), blend.networks(output));
        result(i, value) += static_cast<Scalar>(weights.dot(terms(i, value)));
      }
    }
    return result;
  }

 private:
  /// The safe forecast's error, and what each of the two weights adds to it.
  Eigen::Vector3d terms(Index i, Index value) const {
    const double fade = fades_(i, value / shape_.outputs);
    const double safe = forecasts_.safe(i, value);
    return {safe - outcomes_(i, value), fade * (forecasts_.linear(i, value) - safe),
            fade * (forecasts_.network(i, value) - safe)};
  }

  void choose_weights(Index output, ForecastBlend& blend) const {
    Eigen::Matrix3d sums = Eigen::Matrix3d::Zero();
    for (Index i = 0; i < outcomes_.rows(); ++i) {
      for (Index value = output; value < outcomes_.cols(); value += shape_.outputs) {
        const Eigen::Vector3d row = terms(i, value);
        sums += row * row.transpose();
      }
    }
    constexpr int steps = 50;
    double least = sums(0, 0);
    for (int levels = 0; levels <= steps; ++levels) {
      for (int networks = 0; levels + networks <= steps; ++networks) {
        const Eigen::Vector3d weights = Eigen::Vector3d(steps, levels, networks) / steps;
        const double error = weights.dot(sums * weights);
        if (!(error < least)) continue;
        least = error;
        blend.levels(output) = weights(1);
        blend.networks(output) = weights(2);
      }
    }
  }

  WindowShape shape_;
  const FoldForecasts<Scalar>& forecasts_;
  Matrix<Scalar> outcomes_;
  Matrix<Scalar> fades_;  ///< per step, by the ranges of the rows before the fold
};

}  // namespace oplearn

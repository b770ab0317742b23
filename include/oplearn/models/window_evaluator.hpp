// What stands behind a ForecastPredictor: one window at a time, unchecked and in the model's own scale.
#pragma once

#include <algorithm>

#include "oplearn/models/forecast_network.hpp"

namespace oplearn {

/// It holds scratch, so it serves one thread. Only constructors allocate. WindowShape lays out x and y.
template <class Scalar>
class WindowEvaluator {
 public:
  WindowEvaluator(const WindowShape& shape, bool causal) : shape_(shape), causal_(causal) {}
  virtual ~WindowEvaluator() = default;
  const WindowShape& shape() const { return shape_; }

  virtual void forward(const Scalar* x, Scalar* y) = 0;
  /// After forward() on the same x. Writes all of dy/dx, whose rows have no gaps.
  virtual void jacobian(const Scalar* x, View<Scalar> jacobian) = 0;

  virtual bool has_hessian() const { return false; }
  /// After forward() on the same x. Adds the Hessian of weights' y.
  virtual void add_hessian(const Scalar* /*x*/, const Scalar* /*weights*/, View<Scalar> /*hessian*/) {}

  /// After forward() on the same x: the outputs at a time in samples, and their derivatives in it. Returns false if
  /// the model has no trunk over time.
  virtual bool at_time(const Scalar* /*x*/, double /*time*/, Scalar* /*outputs*/, Scalar* /*rates*/) { return false; }

  /// Whether the forecast for `step` can depend on the inputs at `input_step`, which is 0 or later.
  virtual bool reaches(Index input_step, Index step) const { return !causal_ || input_step <= step; }
  /// Whether a second derivative can join the inputs of two different steps from 0 on.
  virtual bool couples_steps() const { return true; }

 protected:
  WindowShape shape_;
  bool causal_;
};

/// For any network, through its own passes. Each row of a batch carries one output back to the window.
template <class Scalar>
class NetworkEvaluator : public WindowEvaluator<Scalar> {
 public:
  NetworkEvaluator(const ForecastNetwork<Scalar>& network, Weights<Scalar> weights)
      : WindowEvaluator<Scalar>(network.shape(), network.causal()),
        network_(network),
        weights_(weights),
        windows_(std::min({network.sizes().outputs, network.sizes().chunk_rows, Index{32}}), network.sizes().inputs),
        seeds_(windows_.rows(), network.sizes().outputs),
        scratch_(Vector<Scalar>::Zero(network.scratch_size(windows_.rows()))) {}

  void forward(const Scalar* x, Scalar* y) override {
    network_.forward(weights_, {x, 1, windows_.cols()}, {y, 1, seeds_.cols()}, scratch_.data());
  }

  void jacobian(const Scalar* x, View<Scalar> jacobian) override {
    for (Index i = 0; i < windows_.rows(); ++i) std::copy_n(x, windows_.cols(), view(windows_).row(i));
    network_.forward(weights_, view(windows_), view(seeds_), scratch_.data());
    for (Index next = 0; next < jacobian.rows; next += seeds_.rows()) {
      // The last batch overlaps the one before, so that all have the rows of the forward pass.
      const Index first = std::min(next, jacobian.rows - seeds_.rows());
      const View<Scalar> rows = jacobian.middle_rows(first, seeds_.rows());
      rows.matrix().setZero();
      seeds_.setZero();
      for (Index i = 0; i < seeds_.rows(); ++i) seeds_(i, first + i) = 1;
      network_.backward(weights_, view(windows_), view(seeds_), scratch_.data(), {}, rows);
    }
  }

 private:
  const ForecastNetwork<Scalar>& network_;
  Weights<Scalar> weights_;
  Matrix<Scalar> windows_;
  Matrix<Scalar> seeds_;
  Vector<Scalar> scratch_;
};

}  // namespace oplearn

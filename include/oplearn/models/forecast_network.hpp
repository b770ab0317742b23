#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <string>

#include "oplearn/core/record.hpp"
#include "oplearn/data/signals.hpp"
#include "oplearn/nn/network.hpp"

namespace oplearn {

/// A network from a scaled window to its scaled forecast. WindowShape gives both layouts.
template <class Scalar>
class ForecastNetwork : public Network<Scalar> {
 public:
  explicit ForecastNetwork(const WindowShape& shape) : shape_(shape) {
    this->sizes_.inputs = shape.window_size();
    this->sizes_.outputs = shape.forecast_size();
  }

  const WindowShape& shape() const { return shape_; }

  /// Puts "kind" and, under "architecture", all that it takes to build this network again.
  virtual void describe(Record& record) const = 0;

  /// Whether the forecast for a step is exactly independent of later inputs.
  virtual bool causal() const = 0;

  /// For further training on new signals: null, or a network with the same parameters that knows of them.
  virtual std::shared_ptr<const ForecastNetwork> adapted_to(const Signals<Scalar>& /*scaled*/) const { return nullptr; }

  /// A forecast of one window that continues the last one, for simulation. `memory` starts empty. A network with a
  /// state keeps it there; any other has only the window, whose past then holds its earlier forecasts.
  virtual void continue_forecast(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                                 Matrix<Scalar>& /*memory*/) const {
    this->forward(weights, x, y, scratch);
  }

  /// The outputs (times x outputs) of one window at times from 0 to the horizon, in samples.
  ///
  /// Unless a network has a trunk of its own, this is the measurement at 0, the forecast at each sample, and between
  /// two samples the line to what the later would be if the inputs stayed as they are. So it is causal at all times.
  virtual Matrix<Scalar> forward_at(Weights<Scalar> weights, const RowVector<Scalar>& window,
                                    std::span<const double> times) const {
    Vector<Scalar> scratch = Vector<Scalar>::Zero(this->scratch_size(1));
    const auto path_of = [&](const RowVector<Scalar>& x) {
      Matrix<Scalar> path(shape_.horizon + 1, shape_.outputs);
      std::copy_n(x.data() + shape_.measured_at(0), shape_.outputs, path.data());
      this->forward(weights, {x.data(), 1, x.size()}, {view(path).row(1), 1, shape_.forecast_size()}, scratch.data());
      return path;
    };
    const Matrix<Scalar> path = path_of(window);
    Matrix<Scalar> held_path;
    Index held_from = -1;
    Matrix<Scalar> outputs(std::ssize(times), shape_.outputs);
    for (Index i = 0; i < outputs.rows(); ++i) {
      const auto step = static_cast<Index>(std::floor(times[i]));
      const auto share = static_cast<Scalar>(times[i] - static_cast<double>(step));
      std::copy_n(view(path).row(step), shape_.outputs, view(outputs).row(i));
      if (share == 0) continue;
      if (step != held_from) {
        RowVector<Scalar> held = window;
        std::copy_n(window.data() + shape_.inputs_at(step), shape_.inputs, held.data() + shape_.inputs_at(step + 1));
        held_path = path_of(held);
        held_from = step;
      }
      for (Index j = 0; j < shape_.outputs; ++j) outputs(i, j) += share * (held_path(step + 1, j) - path(step, j));
    }
    return outputs;
  }

 protected:
  WindowShape shape_;
};

}  // namespace oplearn

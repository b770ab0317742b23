#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "oplearn/models/forecast_network.hpp"
#include "oplearn/nn/deeponet.hpp"

namespace oplearn {

/// The original DeepONet on a log: its branch reads the inputs of the whole window and its trunk the time. It never
/// sees a measurement, and it is not causal: the two faults that the Causal-DeepONet mends.
template <class Scalar>
class DeepONetForecast final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "deeponet";
  using Architecture = DeepONetArchitecture;

  DeepONetForecast(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape), architecture_(architecture), network_(network_at(sample_times(shape))) {
    this->sizes_ = network_.sizes();
    this->sizes_.inputs = shape.window_size();
  }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return false; }

  void initialise(Scalar* parameters, Random& random) const override { network_.initialise(parameters, random); }
  Index scratch_size(Index rows) const override { return network_.scratch_size(rows); }
  void share(const Scalar* parameters, Scalar* shared) const override { network_.share(parameters, shared); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    network_.forward(weights, inputs(x), y, scratch);
  }
  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    network_.backward(weights, inputs(x), dy, scratch, sink, dx.data ? inputs(dx) : dx);
  }
  void backward_shared(Weights<Scalar> weights, Scalar* gradient, Scalar* scratch) const override {
    network_.backward_shared(weights, gradient, scratch);
  }

  Matrix<Scalar> forward_at(Weights<Scalar> weights, const RowVector<Scalar>& window,
                            std::span<const double> times) const override {
    Matrix<Scalar> y(std::ssize(times), this->shape_.outputs);
    for (Index first = 0; first < y.rows(); first += time_block) {
      const DeepONet<Scalar> network = network_at(times.subspan(first, std::min(time_block, y.rows() - first)));
      Vector<Scalar> shared = Vector<Scalar>::Zero(network.sizes().shared);
      Vector<Scalar> scratch = Vector<Scalar>::Zero(network.scratch_size(1));
      network.share(weights.parameters, shared.data());
      network.forward({weights.parameters, shared.data()}, inputs(View<const Scalar>{window.data(), 1, window.size()}),
                      {view(y).row(first), 1, network.sizes().outputs}, scratch.data());
    }
    return y;
  }

 private:
  static constexpr Index time_block = 1024;

  static std::vector<double> sample_times(const WindowShape& shape) {
    std::vector<double> times(shape.horizon);
    std::iota(times.begin(), times.end(), 1.0);
    return times;
  }

  DeepONet<Scalar> network_at(std::span<const double> times) const {
    const WindowShape& shape = this->shape_;
    Matrix<Scalar> queries(times.size(), 1);
    for (Index i = 0; i < queries.rows(); ++i) {
      queries(i) = static_cast<Scalar>(2 * times[i] / static_cast<double>(shape.horizon) - 1);
    }
    return {{shape.span() * shape.inputs}, std::move(queries), shape.outputs, architecture_};
  }

  template <class T>
  View<T> inputs(View<T> window) const {
    const Index first = this->shape_.measured_at(1);
    return window.middle_cols(first, window.cols - first);
  }

  Architecture architecture_;
  DeepONet<Scalar> network_;
};

}  // namespace oplearn

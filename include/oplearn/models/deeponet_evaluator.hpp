#pragma once

#include "oplearn/models/deeponet_forecast.hpp"
#include "oplearn/models/window_evaluator.hpp"
#include "oplearn/nn/mlp_jet.hpp"

namespace oplearn {

/// Adds the trunk's derivative in time to the DeepONet baseline.
template <class Scalar>
class DeepONetForecastEvaluator final : public NetworkEvaluator<Scalar> {
 public:
  DeepONetForecastEvaluator(const DeepONetForecast<Scalar>& network, Weights<Scalar> weights)
      : NetworkEvaluator<Scalar>(network, weights),
        architecture_(architecture_of(network)),
        layers_({network.shape().span() * network.shape().inputs}, 1, network.shape().outputs, architecture_),
        parameters_(weights.parameters),
        trunk_(layers_.trunk.net(), parameters_),
        scratch_(Vector<Scalar>::Zero(layers_.branches.scratch_size(1))),
        basis_(2, layers_.trunk.width()) {}

  bool at_time(const Scalar* x, double time, Scalar* outputs, Scalar* rates) override {
    const WindowShape& shape = this->shape_;
    const View<Scalar> branch = layers_.branches.forward(
        parameters_, {x + shape.measured_at(1), 1, layers_.branches.inputs()}, scratch_.data());
    const auto half = static_cast<double>(shape.horizon) / 2;
    const auto query = static_cast<Scalar>(time / half - 1);
    const Scalar* z = trunk_.forward(&query);
    Scalar* const values = view(basis_).row(0);
    Scalar* const slopes = view(basis_).row(1);
    std::copy_n(z, basis_.cols(), values);
    std::copy_n(trunk_.differentiate().data, basis_.cols(), slopes);
    if (architecture_.activate_trunk) {
      activate(architecture_.activation, z, values, basis_.cols());
      scale_by_slope(architecture_.activation, z, values, slopes, basis_.cols());
    }
    for (Index j = 0; j < shape.outputs; ++j) {
      outputs[j] = dot(branch.data, values + j * branch.cols, branch.cols) + parameters_[layers_.bias_offset + j];
      rates[j] = dot(branch.data, slopes + j * branch.cols, branch.cols) / static_cast<Scalar>(half);
    }
    return true;
  }

 private:
  static DeepONetArchitecture architecture_of(const DeepONetForecast<Scalar>& network) {
    Record record;
    network.describe(record);
    return record.get<DeepONetArchitecture>("architecture");
  }

  DeepONetArchitecture architecture_;
  DeepONetLayers layers_;
  const Scalar* parameters_;
  MlpJet<Scalar> trunk_;
  Vector<Scalar> scratch_;
  Matrix<Scalar> basis_;
};

}  // namespace oplearn

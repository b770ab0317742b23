// Checks a network's derivatives against central differences of its forward pass.
#pragma once

#include <algorithm>
#include <cmath>

#include "oplearn/fit/network_loss.hpp"

namespace oplearn {

/// Each is a norm of differences over the norm of the derivatives. Right derivatives give about 1e-8.
struct GradientErrors {
  double gradient = 0;            ///< of the loss in the parameters
  double parameter_jacobian = 0;  ///< Levenberg-Marquardt's rows
  double inputs = 0;

  double worst() const {
    const double sum = gradient + parameter_jacobian + inputs;
    return std::isnan(sum) ? sum : std::max({gradient, parameter_jacobian, inputs});
  }
};

/// At random parameters and `rows` random samples. It takes a pass per parameter, so use a small network.
inline GradientErrors check_gradients(const Network<double>& network, Index rows = 9, std::uint64_t seed = 0) {
  const NetworkSizes& sizes = network.sizes();
  Random random(seed);
  Vector<double> parameters = network.initial_parameters(random);
  parameters += 0.1 * random.normal_matrix(sizes.parameters, 1);
  Matrix<double> x = random.normal_matrix(rows, sizes.inputs);
  RowSamples<double> samples(std::move(x), random.normal_matrix(rows, sizes.outputs));

  // The derivatives of all outputs, in rows, in each of `count` values.
  const auto differences = [&](double* values, Index count) {
    constexpr double step = 1e-6;
    Matrix<double> jacobian(rows * sizes.outputs, count);
    for (Index i = 0; i < count; ++i) {
      const double value = values[i];
      values[i] = value + step;
      Matrix<double> change = run_network(network, parameters, samples);
      values[i] = value - step;
      change -= run_network(network, parameters, samples);
      values[i] = value;
      jacobian.col(i) = flat(view(change)) / (2 * step);
    }
    return jacobian;
  };
  const auto error = [](const Matrix<double>& exact, const Matrix<double>& estimate) {
    return (exact - estimate).norm() / std::max(estimate.norm(), 1e-300);
  };
  Matrix<double> residuals = run_network(network, parameters, samples) - samples.targets;
  const RowVector<double> seeds = flat(view(residuals)).transpose();
  const Matrix<double> jacobian = differences(parameters.data(), sizes.parameters);
  GradientErrors errors;

  NetworkLoss<double> loss(network, samples);
  Vector<double> gradient;
  loss.value_and_gradient(parameters, gradient);
  errors.gradient =
      error(gradient.transpose() * (0.5 * static_cast<double>(seeds.size())), seeds.lazyProduct(jacobian));

  Matrix<double> linearised(jacobian.rows(), jacobian.cols() + 1);
  Index filled = 0;
  loss.linearise(parameters, [&](View<const double> block) {
    linearised.middleRows(filled, block.rows) = block.matrix();
    filled += block.rows;
  });
  errors.parameter_jacobian =
      error(linearised.leftCols(jacobian.cols()), jacobian) + error(linearised.rightCols(1), seeds.transpose());

  const Vector<double> shared = network.shared_values(parameters);
  const Weights<double> weights{parameters.data(), shared.data()};
  Vector<double> scratch = Vector<double>::Zero(network.scratch_size(rows));
  Matrix<double> y(rows, sizes.outputs);
  Matrix<double> dx = Matrix<double>::Zero(1, rows * sizes.inputs);
  network.forward(weights, view(samples.inputs), view(y), scratch.data());
  network.backward(weights, view(samples.inputs), view(residuals), scratch.data(), {}, {dx.data(), rows, sizes.inputs});
  errors.inputs = error(dx, seeds.lazyProduct(differences(samples.inputs.data(), dx.size())));
  return errors;
}

}  // namespace oplearn

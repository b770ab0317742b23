#include "oplearn/fit/paper_causal_deeponet.hpp"

#include "common_suite.hpp"
#include "oplearn/fit/gradient_check.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// Copy `copy` of a tanh network, one number at a time.
inline std::vector<double> plain_mlp(const Mlp& mlp, Index copy, const double* parameters, std::vector<double> x) {
  for (const Dense& layer : mlp.layers()) {
    const double* w = parameters + layer.offset + copy * (layer.inputs + 1) * layer.outputs;
    std::vector<double> y(w + layer.inputs * layer.outputs, w + (layer.inputs + 1) * layer.outputs);
    for (Index j = 0; j < layer.outputs; ++j) {
      for (Index i = 0; i < layer.inputs; ++i) y[j] += x[i] * w[i * layer.outputs + j];
      if (&layer != &mlp.layers().back()) y[j] = std::tanh(y[j]);
    }
    x = y;
  }
  return x;
}

TEST_CASE("The Causal-DeepONet computes equation 2, at and between samples", "[causal]") {
  const Gate gate = GENERATE(Gate::step, Gate::strict, Gate::sigmoid);
  const WindowShape shape{.outputs = 2, .measured = 3, .inputs = 2, .history = 0, .horizon = 3};
  const Index q = 5;
  const Index p = 4 * q;
  const CausalDeepONet<double> network(shape, {.hidden = {7, 6}, .rank = q, .gate = gate, .sharpness = 3});
  Random random(2);
  const Vector<double> parameters = 0.5 * random.normal_matrix(network.sizes().parameters, 1);
  const RowVector<double> x = random.normal_matrix(1, 3 + 4 * 2);

  const std::vector<double> times = {1, 2, 3, 0, 0.4, 1.999, 2.5};
  Matrix<double> expected = Matrix<double>::Zero(7, 2);
  const auto h = plain_mlp(network.root(), 0, parameters.data(), {x(0), x(1), x(2)});
  for (Index row = 0; row < 7; ++row) {
    const double t = times[row];
    const auto g = plain_mlp(network.trunk(), 0, parameters.data(), {t / 3});
    for (int i = 0; i <= 3; ++i) {
      const auto c = plain_mlp(network.branches(), i, parameters.data(), {x(3 + 2 * i), x(4 + 2 * i)});
      const double sigma = gate == Gate::sigmoid ? 1 / (1 + std::exp(-3 * (t - i)))
                           : gate == Gate::step  ? t >= i
                                                 : t > i;
      for (Index k = i * q; k < (i + 1) * q; ++k) {
        for (Index output = 0; output < 2; ++output) {
          expected(row, output) += h[k] * (c[k - i * q] * sigma) * g[output * p + k];
        }
      }
    }
  }

  const Vector<double> shared = network.shared_values(parameters);
  CHECK(relative_difference(network.forward_at({parameters.data(), shared.data()}, x, times), expected) < 1e-13);
  const Matrix<double> at_samples = run_network(network, parameters, RowSamples<double>(x, Matrix<double>::Zero(1, 6)));
  CHECK(relative_difference(at_samples.reshaped<Eigen::RowMajor>(3, 2), expected.topRows(3)) < 1e-13);
}

TEST_CASE("The Causal-DeepONet's derivatives equal differences", "[causal]") {
  const WindowShape shape{.outputs = 2, .measured = 3, .inputs = 2, .history = 1, .horizon = 3};
  for (std::size_t i = 0; i < names_of(Activation{}).size(); ++i) {
    CAPTURE(i);
    const CausalDeepONetArchitecture architecture{
        .hidden = {5, 3}, .rank = 2, .activation = static_cast<Activation>(i), .gate = static_cast<Gate>(i % 3)};
    CHECK(check_gradients(CausalDeepONet<double>(shape, architecture), i % 2 == 0 ? 3 : 9).worst() < 1e-7);
  }
  SECTION("across shards and chunks") {
    CHECK(check_gradients(CausalDeepONet<double>({1, 1, 1, 0, 1}, {.hidden = {2}, .rank = 1}), 460).worst() < 1e-7);
  }
  SECTION("without inputs or hidden layers") {
    CHECK(check_gradients(CausalDeepONet<double>({1, 1, 0, 0, 2}, {.hidden = {}})).worst() < 1e-7);
  }
}

TEST_CASE("The published Causal-DeepONet passes the common suite", "[causal]") {
  check_forecaster(
      PaperCausalDeepONetOptions{.training = {.iterations = 400, .learning_rate = 3e-2, .batch_size = 64}});
}

}  // namespace oplearn::testing

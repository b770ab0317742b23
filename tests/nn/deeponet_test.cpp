#include "oplearn/nn/deeponet.hpp"

#include "oplearn/fit/gradient_check.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("every form of the DeepONet has the derivatives of its forward pass") {
  const DeepONetArchitecture architecture{.hidden = {4},
                                          .trunk_hidden = {3, 4},
                                          .rank = 3,
                                          .activation = GENERATE(Activation::tanh, Activation::gelu),
                                          .stacked = GENERATE(false, true),
                                          .activate_trunk = GENERATE(false, true)};
  const auto sensors = GENERATE(std::vector<Index>{5}, std::vector<Index>{3, 1, 2});
  Random random(1);
  CHECK(check_gradients(DeepONet<double>(sensors, random.normal_matrix(5, 2), 2, architecture), 3).worst() < 1e-6);
  CHECK(check_gradients(DeepONet<double>(sensors, 2, architecture, random.normal_matrix(6, 3)), 3).worst() < 1e-6);
  CHECK(check_gradients(OwnQueryDeepONet<double>(sensors, 4, 2, 2, architecture), 3).worst() < 1e-6);
}

TEST_CASE("a DeepONet's trunk gives the same derivatives in several blocks") {
  const DeepONetArchitecture architecture{.hidden = {2}, .trunk_hidden = {3}, .rank = 2};
  CHECK(check_gradients(DeepONet<double>({2}, Random(1).normal_matrix(300, 1), 1, architecture), 2).worst() < 1e-6);
}

TEST_CASE("a DeepONet is the published formula, at shared queries and at a sample's own") {
  const DeepONetArchitecture architecture{.hidden = {4}, .trunk_hidden = {5}, .rank = 3};
  Random random(2);
  const Matrix<double> queries = random.normal_matrix(131, 2);
  const Matrix<double> u = random.normal_matrix(1, 7);
  const DeepONet<double> network({4, 3}, queries, 2, architecture);
  const Vector<double> parameters = random.normal_matrix(network.sizes().parameters, 1);
  const auto mlp = [&](const Mlp& net, RowVector<double> x) {
    for (const Dense& layer : net.layers()) {
      if (&layer != &net.layers().front()) x = x.array().tanh();
      x = (x.lazyProduct(layer.weights(parameters.data()).matrix()) +
           RowVector<double>::Map(layer.bias(parameters.data()), layer.outputs))
              .eval();
    }
    return x;
  };
  const DeepONetLayers& layers = network.layers();
  const RowVector<double> branch =
      mlp(layers.branches.nets()[0], u.leftCols(4)).cwiseProduct(mlp(layers.branches.nets()[1], u.rightCols(3)));
  Matrix<double> expected(1, 2 * queries.rows());
  for (Index v = 0; v < expected.size(); ++v) {
    const RowVector<double> trunk = mlp(layers.trunk.net(), queries.row(v / 2)).array().tanh();
    expected(v) = branch.dot(trunk.segment(3 * (v % 2), 3)) + parameters[layers.bias_offset + v % 2];
  }
  CHECK(relative_difference(run_network(network, parameters, RowSamples<double>(u, expected)), expected) < 1e-12);

  Matrix<double> row(1, u.size() + queries.size());
  row << u, flat(view(queries)).matrix().transpose();
  const OwnQueryDeepONet<double> own({4, 3}, queries.rows(), 2, 2, architecture);
  CHECK(relative_difference(run_network(own, parameters, RowSamples<double>(row, expected)), expected) < 1e-12);
}

}  // namespace oplearn::testing

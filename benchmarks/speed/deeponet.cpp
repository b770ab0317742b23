// The DeepONet workloads of benchmarks/peers/networks.py.
#include "oplearn/fit/dense_models.hpp"
#include "workloads.hpp"

namespace oplearn::speed {

struct DeepONetWorkload {
  Index batch, sensors, points, coordinates, width, depth;

  DeepONetArchitecture architecture() const {
    const std::vector<Index> hidden(depth, width);
    return {.hidden = hidden, .trunk_hidden = hidden, .rank = width};
  }
};

constexpr DeepONetWorkload deeponet_small{
    .batch = 150, .sensors = 100, .points = 100, .coordinates = 1, .width = 40, .depth = 1};
constexpr DeepONetWorkload deeponet_large{
    .batch = 1000, .sensors = 256, .points = 1024, .coordinates = 2, .width = 128, .depth = 2};
constexpr DeepONetWorkload deeponet_single{
    .batch = 1, .sensors = 37, .points = 61, .coordinates = 1, .width = 23, .depth = 1};
constexpr DeepONetWorkload deeponet_odd{
    .batch = 333, .sensors = 211, .points = 421, .coordinates = 2, .width = 75, .depth = 2};

template <class Scalar>
auto deeponet_adam_step(const DeepONetWorkload& work) {
  return [work](benchmark::State& state) {
    Random random(0);
    const DeepONet<Scalar> network({work.sensors}, random.normal_matrix<Scalar>(work.points, work.coordinates), 1,
                                   work.architecture());
    Matrix<Scalar> inputs = random.normal_matrix<Scalar>(work.batch, work.sensors);
    time_adam_steps(state, network,
                    RowSamples<Scalar>(std::move(inputs), random.normal_matrix<Scalar>(work.batch, work.points)));
    count_operations<Scalar>(state, 6 * static_cast<double>(work.batch * work.points * work.width) +
                                        training_operations(network.layers().branches.nets()[0], work.batch) +
                                        training_operations(network.layers().trunk.net(), work.points));
  };
}

/// One function at a time, in physical units.
template <class Scalar>
auto deeponet_forecast(const DeepONetWorkload& work) {
  return [work](benchmark::State& state) {
    Random random(0);
    const Matrix<Scalar> inputs = random.normal_matrix<Scalar>(16, work.sensors);
    const Matrix<Scalar> queries = random.normal_matrix<Scalar>(work.points, work.coordinates);
    Matrix<Scalar> outputs = random.normal_matrix<Scalar>(16, work.points);
    const DeepONetArchitecture sizes = work.architecture();
    const DeepONetOptions options{
        sizes.hidden,     sizes.trunk_hidden, sizes.rank, sizes.activation, false, Basis::trunk, true, 0,
        {.iterations = 0}};
    const auto predictor = fit(OperatorDataset(inputs, queries, outputs), options).model.predictor();
    for ([[maybe_unused]] auto iteration : state) {
      predictor->predict(view(inputs).middle_rows(0, 1), view(outputs).middle_rows(0, 1));
      benchmark::ClobberMemory();
    }
  };
}

template <class Scalar>
bool add_deeponet_cases(const std::string& suffix) {
  for (const auto& [size, work] : {std::pair{"small", deeponet_small}, std::pair{"large", deeponet_large},
                                   std::pair{"single", deeponet_single}, std::pair{"odd", deeponet_odd}}) {
    add_case(text("adam-step", suffix, "/deeponet-", size), deeponet_adam_step<Scalar>(work));
    add_case(text("forecast", suffix, "/deeponet-", size), deeponet_forecast<Scalar>(work));
  }
  return true;
}

const bool deeponet_cases = add_deeponet_cases<float>("") && add_deeponet_cases<double>("-double");

}  // namespace oplearn::speed

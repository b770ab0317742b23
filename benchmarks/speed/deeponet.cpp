// The DeepONet workloads of benchmarks/peers/networks.py.
#include "workloads.hpp"

namespace oplearn::speed {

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
    const Matrix<Scalar> inputs = Random(1).normal_matrix<Scalar>(1, work.sensors);
    Matrix<Scalar> outputs(1, work.points);
    const auto predictor = work.model<Scalar>().predictor();
    for ([[maybe_unused]] auto iteration : state) {
      predictor->predict(view(inputs), view(outputs));
      benchmark::ClobberMemory();
    }
  };
}

template <class Scalar>
bool add_deeponet_cases(const std::string& suffix) {
  for (const auto& [name, work] : deeponet_workloads) {
    add_case(text("adam-step", suffix, '/', name), deeponet_adam_step<Scalar>(work));
    add_case(text("forecast", suffix, '/', name), deeponet_forecast<Scalar>(work));
  }
  return true;
}

const bool deeponet_cases = add_deeponet_cases<float>("") && add_deeponet_cases<double>("-double");

}  // namespace oplearn::speed

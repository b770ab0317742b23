// The DeepONet workloads of benchmarks/peers/networks.py.
#include "oplearn/nn/deeponet.hpp"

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

template <class Scalar>
auto deeponet_adam_step(const DeepONetWorkload& work) {
  return [work](benchmark::State& state) {
    Random random(0);
    const DeepONet<Scalar> network({work.sensors}, random.normal_matrix<Scalar>(work.points, work.coordinates), 1,
                                   work.architecture());
    Matrix<Scalar> inputs = random.normal_matrix<Scalar>(work.batch, work.sensors);
    time_adam_steps(state, network,
                    RowSamples<Scalar>(std::move(inputs), random.normal_matrix<Scalar>(work.batch, work.points)));
  };
}

const bool deeponet_cases = add_case("adam-step/deeponet-small", deeponet_adam_step<float>(deeponet_small)) &&
                            add_case("adam-step/deeponet-large", deeponet_adam_step<float>(deeponet_large)) &&
                            add_case("adam-step-double/deeponet-small", deeponet_adam_step<double>(deeponet_small)) &&
                            add_case("adam-step-double/deeponet-large", deeponet_adam_step<double>(deeponet_large));

}  // namespace oplearn::speed

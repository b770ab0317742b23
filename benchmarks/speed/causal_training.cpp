#include "workloads.hpp"

namespace oplearn::speed {

template <class Scalar>
auto causal_adam_step(const CausalWorkload& workload) {
  return [workload](benchmark::State& state) {
    const TrainingWindows<Scalar> data(workload.signals<Scalar>(), 0, 0);
    const CausalDeepONet<Scalar> network(data.shape(), workload.architecture());
    time_adam_steps(state, network, data.all());
    // Gates are shut in half of the combiner's product.
    const double combined = static_cast<double>(workload.batch * network.combiner().seed_count()) / 2;
    count_operations<Scalar>(state, 6 * combined + training_operations(network.root(), workload.batch) +
                                        training_operations(network.branches(), workload.batch) +
                                        training_operations(network.trunk(), workload.horizon));
  };
}

template <class Scalar>
bool add_causal_training_cases(const std::string& task) {
  for (const auto& [name, workload] : causal_workloads) add_case(task + name, causal_adam_step<Scalar>(workload));
  return true;
}

const bool causal_training_cases =
    add_causal_training_cases<float>("adam-step/") && add_causal_training_cases<double>("adam-step-double/");

}  // namespace oplearn::speed

#include "workloads.hpp"

namespace oplearn::speed {

template <class Scalar>
auto causal_adam_step(const CausalWorkload& workload) {
  return [workload](benchmark::State& state) {
    const TrainingWindows<Scalar> data(workload.signals<Scalar>(), 0, 0);
    time_adam_steps(state, CausalDeepONet<Scalar>(data.shape(), workload.architecture()), data.all());
  };
}

const bool causal_training_cases = add_case("adam-step/causal-room", causal_adam_step<float>(causal_room)) &&
                                   add_case("adam-step/causal-mpc", causal_adam_step<float>(causal_mpc)) &&
                                   add_case("adam-step-double/causal-room", causal_adam_step<double>(causal_room)) &&
                                   add_case("adam-step-double/causal-mpc", causal_adam_step<double>(causal_mpc));

}  // namespace oplearn::speed

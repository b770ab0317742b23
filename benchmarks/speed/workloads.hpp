// The forecasting workloads of benchmarks/peers/networks.py, and the timing of a training step.
#pragma once

#include "cases.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"

namespace oplearn::speed {

struct CausalWorkload {
  Index batch, horizon, states, inputs, width, rank;

  /// A log of noise with `batch` windows and one output.
  template <class Scalar>
  Signals<Scalar> signals() const {
    TimeSeries<Scalar> log{.values = Random(0).normal_matrix<Scalar>(batch + horizon, states + inputs)};
    Forecasting task{.horizon = horizon};
    for (Index j = 0; j < states + inputs; ++j) {
      log.names.push_back(text("channel", j));
      (j == 0 ? task.outputs : j < states ? task.states : task.inputs).push_back(log.names.back());
    }
    return {{&log, 1}, task};
  }

  CausalDeepONetArchitecture architecture() const { return {.hidden = {width, width}, .rank = rank}; }

  /// With its starting weights.
  template <class Scalar>
  Forecaster<Scalar> model() const {
    return fit_signals(signals<Scalar>(), PaperCausalDeepONetOptions{architecture(), 0, 0, {.iterations = 0}}).model;
  }
};

inline constexpr CausalWorkload causal_room{
    .batch = 128, .horizon = 4, .states = 1, .inputs = 3, .width = 16, .rank = 8};
inline constexpr CausalWorkload causal_mpc{
    .batch = 256, .horizon = 24, .states = 4, .inputs = 4, .width = 32, .rank = 8};
inline constexpr CausalWorkload causal_single{
    .batch = 1, .horizon = 7, .states = 2, .inputs = 1, .width = 13, .rank = 3};
inline constexpr CausalWorkload causal_long{
    .batch = 300, .horizon = 97, .states = 3, .inputs = 5, .width = 27, .rank = 5};
inline constexpr std::array causal_workloads{std::pair{"causal-room", causal_room}, std::pair{"causal-mpc", causal_mpc},
                                             std::pair{"causal-single", causal_single},
                                             std::pair{"causal-long", causal_long}};

/// Multiplications and additions in the products of a forward and a backward pass, which leaves out the inputs' part.
inline double training_operations(const Mlp& net, Index rows) {
  Index weights = -net.layers()[0].inputs * net.layers()[0].outputs;
  for (const Dense& layer : net.layers()) weights += 3 * layer.inputs * layer.outputs;
  return 2 * static_cast<double>(weights * net.copies() * rows);
}

/// Times the step that train() repeats, on all samples.
template <class Scalar>
void time_adam_steps(benchmark::State& state, const Network<Scalar>& network, const Samples<Scalar>& samples) {
  const TrainOptions options{.learning_rate = 1e-3, .schedule = Schedule::constant, .batch_size = 0};
  Random random(0);
  Vector<Scalar> parameters = network.initial_parameters(random);
  const ThreadScope threads;
  Descent<Scalar> descent(network, samples, parameters, options);
  for ([[maybe_unused]] auto iteration : state) descent.step();
  state.counters["loss"] = descent.value();
  state.counters["parameters"] = static_cast<double>(parameters.size());
}

}  // namespace oplearn::speed

// The workloads of benchmarks/peers/networks.py, and the timing of a training step.
#pragma once

#include "cases.hpp"
#include "oplearn/fit/dense_models.hpp"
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

inline constexpr std::array<std::pair<const char*, CausalWorkload>, 4> causal_workloads{{
    {"causal-room", {.batch = 128, .horizon = 4, .states = 1, .inputs = 3, .width = 16, .rank = 8}},
    {"causal-mpc", {.batch = 256, .horizon = 24, .states = 4, .inputs = 4, .width = 32, .rank = 8}},
    {"causal-single", {.batch = 1, .horizon = 7, .states = 2, .inputs = 1, .width = 13, .rank = 3}},
    {"causal-long", {.batch = 300, .horizon = 97, .states = 3, .inputs = 5, .width = 27, .rank = 5}},
}};

struct DeepONetWorkload {
  Index batch, sensors, points, coordinates, width, depth;

  DeepONetArchitecture architecture() const {
    const std::vector<Index> hidden(depth, width);
    return {.hidden = hidden, .trunk_hidden = hidden, .rank = width};
  }

  /// With its starting weights.
  template <class Scalar>
  OperatorModel<Scalar> model() const {
    Random random(0);
    const Matrix<Scalar> inputs = random.normal_matrix<Scalar>(16, sensors);
    const Matrix<Scalar> queries = random.normal_matrix<Scalar>(points, coordinates);
    const DeepONetArchitecture sizes = architecture();
    const DeepONetOptions options{
        sizes.hidden,     sizes.trunk_hidden, sizes.rank, sizes.activation, false, Basis::trunk, true, 0,
        {.iterations = 0}};
    return fit(OperatorDataset(inputs, queries, random.normal_matrix<Scalar>(16, points)), options).model;
  }
};

inline constexpr std::array<std::pair<const char*, DeepONetWorkload>, 4> deeponet_workloads{{
    {"deeponet-small", {.batch = 150, .sensors = 100, .points = 100, .coordinates = 1, .width = 40, .depth = 1}},
    {"deeponet-large", {.batch = 1000, .sensors = 256, .points = 1024, .coordinates = 2, .width = 128, .depth = 2}},
    {"deeponet-single", {.batch = 1, .sensors = 37, .points = 61, .coordinates = 1, .width = 23, .depth = 1}},
    {"deeponet-odd", {.batch = 333, .sensors = 211, .points = 421, .coordinates = 2, .width = 75, .depth = 2}},
}};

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
  Descent<Scalar> descent(network, samples, parameters, options);
  for ([[maybe_unused]] auto iteration : state) descent.step();
  state.counters["loss"] = descent.value();
  state.counters["parameters"] = static_cast<double>(parameters.size());
}

}  // namespace oplearn::speed

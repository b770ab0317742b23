// The MLP, RNN, LSTM, FNO and LNO of benchmarks/peers/baselines.py: a training step, and predict() on the same batch.
#include "oplearn/fit/dense_models.hpp"
#include "oplearn/fit/field_models.hpp"
#include "oplearn/fit/forecast_baselines.hpp"
#include "workloads.hpp"

namespace oplearn::speed {

inline void time_steps_on_noise(benchmark::State& state, const Network<float>& network, Index batch) {
  Random random(0);
  Matrix<float> inputs = random.normal_matrix<float>(batch, network.sizes().inputs);
  time_adam_steps(state, network,
                  RowSamples<float>(std::move(inputs), random.normal_matrix<float>(batch, network.sizes().outputs)));
}

/// From a function on the grid `from` to one on the grid `to`.
template <class Options>
bool add_array_cases(const std::string& name, Index batch, const Shape& from, const Shape& to, Options options) {
  options.training.iterations = 0;
  const auto untrained = [=] {
    Random random(0);
    std::vector<Vector<double>> axes;
    for (const Index size : to) axes.emplace_back(Vector<double>::LinSpaced(size, 0, 1));
    Matrix<float> inputs = random.normal_matrix<float>(16, point_count(from));
    return fit(OperatorDataset<float>(std::move(inputs), Matrix<float>(grid_points(axes).cast<float>()),
                                      random.normal_matrix<float>(16, point_count(to)), {.input_shapes = {from}}),
               options)
        .model;
  };
  add_case("adam-step/" + name, [=](benchmark::State& state) {
    const OperatorModel<float> model = untrained();
    const auto placement = model.as<ArrayNetwork<float>>()->parts().place(model.training(), model.training());
    time_steps_on_noise(state, *placement.network, batch);
    if (const auto* mlp = dynamic_cast<const MlpNetwork<float>*>(placement.network.get())) {
      count_operations<float>(state, training_operations(mlp->net(), batch));
    }
  });
  return add_case("predict/" + name, [=](benchmark::State& state) {
    const OperatorModel<float> model = untrained();
    const Matrix<float> inputs = Random(1).normal_matrix<float>(batch, point_count(from));
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(model.predict(inputs).data());
    if constexpr (std::is_same_v<Options, MlpOptions>) {
      count_operations<float>(state,
                              2 * static_cast<double>(batch * model.as<ArrayNetwork<float>>()->parameter_count()));
    }
  });
}

template <template <class> class Net>
bool add_log_cases(const std::string& name, const CausalWorkload& workload) {
  const auto untrained = [=] {
    const ChangeNetworkOptions<Net> options{{.hidden = {workload.width}}, 0, false, 0, {.iterations = 0}};
    return fit_signals(workload.signals<float>(), options).model;
  };
  add_case("adam-step/" + name,
           [=](benchmark::State& state) { time_steps_on_noise(state, *untrained().network(), workload.batch); });
  return add_case("predict/" + name, [=](benchmark::State& state) {
    const Forecaster<float> model = untrained();
    const Signals<float> signals = workload.signals<float>();
    const std::vector<Index> origins = signals.require_origins(model.shape()).list();
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(model.predict(signals, origins).data());
  });
}

template <template <class> class Net>
bool add_recurrent_cases(const std::string& kind) {
  return add_log_cases<Net>(kind + "-small", {.batch = 1, .horizon = 5, .states = 1, .inputs = 2, .width = 13}) &&
         add_log_cases<Net>(kind + "-usual", {.batch = 128, .horizon = 23, .states = 2, .inputs = 3, .width = 19}) &&
         add_log_cases<Net>(kind + "-large", {.batch = 100, .horizon = 97, .states = 3, .inputs = 5, .width = 43});
}

const bool baseline_cases =
    add_array_cases("mlp-small", 1, {37}, {11}, MlpOptions{.hidden = {23}}) &&
    add_array_cases("mlp-usual", 32, {101}, {257}, MlpOptions{.hidden = {250, 250}}) &&
    add_array_cases("mlp-large", 100, {301}, {701}, MlpOptions{.hidden = {450, 450}}) &&
    add_recurrent_cases<RnnForecast>("rnn") && add_recurrent_cases<LstmForecast>("lstm") &&
    add_array_cases("fno-small", 1, {61}, {61}, FnoOptions{.channels = 11, .modes = 7}) &&
    add_array_cases("fno-usual", 8, {421}, {421}, FnoOptions{.channels = 16, .modes = 16}) &&
    add_array_cases("fno-large", 8, {53, 59}, {53, 59}, FnoOptions{.channels = 21, .modes = 7}) &&
    add_array_cases("lno-small", 1, {61}, {61}, LnoOptions{.channels = 5, .poles = 3, .modes = 9, .head = 33}) &&
    add_array_cases("lno-usual", 8, {421}, {421}, LnoOptions{.channels = 8, .poles = 4, .modes = 128}) &&
    add_array_cases("lno-large", 8, {53, 59}, {53, 59}, LnoOptions{.channels = 11, .poles = 4, .modes = 13});

}  // namespace oplearn::speed

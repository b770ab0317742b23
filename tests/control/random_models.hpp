// Forecasters with random weights and awkward units.
#pragma once

#include <memory>

#include "oplearn/models/forecast_kinds.hpp"

namespace oplearn::testing {

/// Outputs y0.., states s0.. and inputs u0.., whose scales run from 1e-2 to 1e2 around means far from zero.
inline Forecaster<double> with_random_weights(std::shared_ptr<const ForecastNetwork<double>> network,
                                              std::uint64_t seed = 1) {
  const WindowShape shape = network->shape();
  Random random(seed);
  Forecaster<double>::Parts parts{.task = {.horizon = shape.horizon}, .period = 60, .history = shape.history};
  for (Index j = 0; j < shape.measured; ++j) {
    (j < shape.outputs ? parts.task.outputs : parts.task.states).push_back(text(j < shape.outputs ? "y" : "s", j));
  }
  for (Index j = 0; j < shape.inputs; ++j) parts.task.inputs.push_back(text("u", j));
  const auto scaler = [&](Index channels) {
    Scaler<double> made{RowVector<double>(channels), RowVector<double>(channels)};
    for (Index j = 0; j < channels; ++j) {
      made.scale(j) = std::pow(10, random.uniform(-2, 2));
      made.mean(j) = made.scale(j) * random.uniform(-30, 30);
    }
    return made;
  };
  parts.scalers = {scaler(shape.measured), scaler(shape.inputs)};
  parts.parameters = network->initial_parameters(random);
  parts.parameters += 0.2 * random.normal_matrix(parts.parameters.size(), 1);
  return {std::move(parts), std::move(network)};
}

template <template <class> class Net>
Forecaster<double> random_model(const WindowShape& shape, const typename Net<double>::Architecture& architecture) {
  return with_random_weights(std::make_shared<const Net<double>>(shape, architecture));
}

/// The window that is `scaled` in the model's own scale.
inline RowVector<double> physical_window(const Forecaster<double>& model, RowVector<double> scaled) {
  const Index split = model.shape().measured_at(1);
  model.parts().scalers.measured.undo(scaled.data(), scaled.data(), split);
  model.parts().scalers.inputs.undo(scaled.data() + split, scaled.data() + split, scaled.size() - split);
  return scaled;
}

inline RowVector<double> random_window(const Forecaster<double>& model, double spread = 0.7) {
  return physical_window(model, spread * Random(5).normal_matrix(1, model.shape().window_size()));
}

inline Matrix<double> measured_of(const WindowShape& shape, const RowVector<double>& window) {
  return View<const double>{window.data(), shape.history + 1, shape.measured}.matrix();
}
inline Matrix<double> inputs_of(const WindowShape& shape, const RowVector<double>& window) {
  return View<const double>{window.data() + shape.measured_at(1), shape.span(), shape.inputs}.matrix();
}

inline RecurrentEnsembleArchitecture random_ensemble(const WindowShape& shape, Gate gate,
                                                     const std::vector<Index>& hidden = {9}) {
  const auto usual_changes = [](Index channels) { return RowVector<double>::LinSpaced(channels, 0.2, 0.5).eval(); };
  return {.member = {.order = 3,
                     .hidden = hidden,
                     .root_hidden = hidden,
                     .gate = gate,
                     .changes = {usual_changes(shape.measured), usual_changes(shape.inputs)}},
          .members = 3};
}

/// Its training range is one scale unit on either side of the mean.
inline Forecaster<double> random_default(const WindowShape& shape, Gate gate) {
  const RowVector<double> edge = RowVector<double>::Ones(shape.measured + shape.inputs);
  return random_model<GuardedCausalDeepONet>(shape, {random_ensemble(shape, gate), {-edge, edge}});
}

/// One of every kind.
inline std::vector<Forecaster<double>> random_forecasters(const WindowShape& shape) {
  std::vector<Forecaster<double>> models{random_model<CausalDeepONet>(shape, {.hidden = {20, 7}, .rank = 3}),
                                         random_model<MlpForecast>(shape, {}),
                                         random_default(shape, Gate::step),
                                         random_model<CausalLinear>(shape, {}),
                                         random_model<RecurrentEnsemble>(shape, random_ensemble(shape, Gate::strict)),
                                         random_model<RnnForecast>(shape, {}),
                                         random_model<LstmForecast>(shape, {})};
  if (shape.inputs > 0) models.push_back(random_model<DeepONetForecast>(shape, {{6}, {5}, 4}));
  return models;
}

}  // namespace oplearn::testing

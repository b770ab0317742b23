// From --model and its settings to the library's options.
#include "forecast_commands.hpp"
#include "model_settings.hpp"
#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/fit_further.hpp"
#include "oplearn/fit/forecast_baselines.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"

namespace oplearn::cli {
namespace {

PaperCausalDeepONetOptions paper_causal_options(ModelSettings& settings) {
  PaperCausalDeepONetOptions options;
  settings.typed.paper = false;
  settings.take_layers(options.architecture);
  ModelSettings::take(settings.typed.rank, options.architecture.rank);
  ModelSettings::take(settings.typed.gate, options.architecture.gate, "--gate");
  ModelSettings::take(settings.typed.history, options.history);
  settings.take_training(options);
  return options;
}

/// The default Causal-DeepONet, for forecasts or for simulation.
template <class Options>
Options causal_options(ModelSettings& settings) {
  Options options;
  settings.typed.for_simulation = false;
  settings.take_layers(options);
  ModelSettings::take(settings.typed.history, options.history);
  ModelSettings::take(settings.typed.order, options.order);
  ModelSettings::take(settings.typed.members, options.members);
  if (settings.typed.gate) ModelSettings::take(settings.typed.gate, options.gate.emplace(), "--gate");
  settings.take_training(options);
  return options;
}

LinearForecastOptions linear_options(ModelSettings& settings) {
  LinearForecastOptions options{.threads = settings.typed.threads};
  ModelSettings::take(settings.typed.history, options.history);
  Gate gate = Gate::step;
  ModelSettings::take(settings.typed.gate, gate, "--gate");
  require(gate != Gate::sigmoid, "--gate must be step or strict for a linear model");
  options.strict = gate == Gate::strict;
  return options;
}

/// The mlp and the rnn, which the Causal-DeepONet paper has too.
template <class Options>
Options dense_options(ModelSettings& settings) {
  Options options = std::exchange(settings.typed.paper, false) ? Options::published() : Options{};
  settings.take_layers(options.architecture);
  ModelSettings::take(settings.typed.history, options.history);
  settings.take_training(options);
  return options;
}

LstmForecastOptions lstm_options(ModelSettings& settings) {
  LstmForecastOptions options;
  if (!settings.typed.hidden.empty()) options.architecture.hidden = std::exchange(settings.typed.hidden, {});
  ModelSettings::take(settings.typed.history, options.history);
  settings.take_training(options);
  return options;
}

DeepONetForecastOptions deeponet_options(ModelSettings& settings) {
  DeepONetForecastOptions options;
  settings.typed.paper = false;  // it has only the published form
  settings.take_layers(options.architecture);
  options.architecture.trunk_hidden = options.architecture.hidden;
  options.architecture.stacked = std::exchange(settings.typed.stacked, false);
  ModelSettings::take(settings.typed.rank, options.architecture.rank);
  ModelSettings::take(settings.typed.history, options.history);
  settings.take_training(options);
  return options;
}

}  // namespace

ForecastFitter forecast_fitter(const ModelArguments& model, const ProgressCallback& progress) {
  ModelSettings settings(model, progress);
  const std::string name = model.model.empty() ? "causal-deeponet" : model.model;
  const auto fit_with = [&](const auto& options) -> ForecastFitter {
    settings.require_all_taken(model.paper ? name + " with --paper" : name);
    return [options](std::span<const TimeSeries<>> logs, const Forecasting& task) { return fit(logs, task, options); };
  };
  if (name == "causal-deeponet" && model.paper) return fit_with(paper_causal_options(settings));
  if (name == "causal-deeponet" && model.for_simulation) return fit_with(causal_options<SimulationOptions>(settings));
  if (name == "causal-deeponet") return fit_with(causal_options<CausalDeepONetOptions>(settings));
  if (name == "linear") return fit_with(linear_options(settings));
  if (name == "deeponet") return fit_with(deeponet_options(settings));
  if (name == "mlp") return fit_with(dense_options<MlpForecastOptions>(settings));
  if (name == "rnn") return fit_with(dense_options<RnnForecastOptions>(settings));
  if (name == "lstm") return fit_with(lstm_options(settings));
  fail("the model is '", name, "' but for a log it must be one of causal-deeponet, linear, deeponet, mlp, rnn, lstm");
}

ForecastFitter forecast_updater(const Forecaster<>& earlier, const ModelArguments& model,
                                const ProgressCallback& progress) {
  ModelSettings settings(model, progress);
  FurtherForecastOptions options;
  settings.take_training(options);
  settings.require_all_taken("a model that is trained further");
  return [earlier, options](std::span<const TimeSeries<>> logs, const Forecasting&) {
    return fit_further(earlier, logs, options);
  };
}

}  // namespace oplearn::cli

// From --model and its settings to the library's options.
#include "forecast_commands.hpp"
#include "model_settings.hpp"
#include "oplearn/fit/causal_deeponet.hpp"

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

}  // namespace

Fitted<Forecaster<>> fit_forecast_model(std::span<const TimeSeries<>> logs, const Forecasting& task,
                                        const ModelArguments& model, const ProgressCallback& progress) {
  ModelSettings settings(model, progress);
  const std::string name = model.model.empty() ? "causal-deeponet" : model.model;
  const auto fit_with = [&](const auto& options) {
    settings.require_all_taken(model.paper ? name + " with --paper" : name);
    return fit(logs, task, options);
  };
  if (name == "causal-deeponet") return fit_with(paper_causal_options(settings));
  fail("--model is '", name, "' but for a log it must be one of causal-deeponet");
}

}  // namespace oplearn::cli

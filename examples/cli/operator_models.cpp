// The models on arrays by name, and how typed settings become their options.
#include "array_models.hpp"
#include "model_settings.hpp"
#include "operator_commands.hpp"
#include "oplearn/fit/rbon.hpp"

namespace oplearn::cli {
namespace {

RbonOptions rbon_options(ModelSettings& settings, RbonVariant variant) {
  RbonOptions options{.variant = variant,
                      .paper = std::exchange(settings.typed.paper, false),
                      .seed = settings.typed.seed,
                      .threads = settings.typed.threads,
                      .progress = settings.progress};
  require(options.paper || !settings.typed.trunk_size, "--trunk-size needs --paper: the default RBON takes its output ",
          "basis from the data");
  ModelSettings::take(settings.typed.branch_size, options.branch_size);
  ModelSettings::take(settings.typed.trunk_size, options.trunk_size);
  options.check();
  return options;
}

}  // namespace

OperatorFitter operator_fitter(const ModelArguments& model, const ProgressCallback& progress) {
  ModelSettings settings(model, progress);
  const std::string name = model.model.empty() ? "rbon" : model.model;
  const auto fit_with = [&](const auto& options) -> OperatorFitter {
    settings.require_all_taken(name);
    return [options](const OperatorDataset<>& data) { return fit(data, options); };
  };
  if (name == "rbon") return fit_with(rbon_options(settings, RbonVariant::rbon));
  if (name == "nrbon") return fit_with(rbon_options(settings, RbonVariant::nrbon));
  if (name == "frbon") return fit_with(rbon_options(settings, RbonVariant::frbon));
  if (OperatorFitter fitter = array_network_fitter(name, settings)) return fitter;
  fail("the model is '", name, "' but for arrays it must be one of rbon, nrbon, frbon, ", array_network_names);
}

OperatorFitter operator_updater(const OperatorModel<>& earlier, const ModelArguments& model,
                                const ProgressCallback& progress) {
  require(model.model.empty() || model.model == earlier.name(), "--model is ", model.model,
          " but the model in --from is ", earlier.name());
  ModelSettings settings(model, progress);
  if (earlier.as<Rbon<double>>() == nullptr) return array_network_updater(earlier, settings);
  settings.require_all_taken("a saved " + earlier.name());
  return [earlier, threads = model.threads](const OperatorDataset<>& data) { return update(earlier, data, threads); };
}

}  // namespace oplearn::cli

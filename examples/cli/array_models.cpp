#include "array_models.hpp"

#include "oplearn/fit/array_models.hpp"
#include "oplearn/io/operator_file.hpp"

template oplearn::OperatorModel<> oplearn::operator_from_record<double>(const Record&);

namespace oplearn::cli {
namespace {

DeepONetOptions deeponet_options(ModelSettings& settings) {
  DeepONetOptions options;
  options.joint = std::exchange(settings.typed.paper, false);
  options.stacked = std::exchange(settings.typed.stacked, false);
  settings.take_layers(options);
  options.trunk_hidden = std::exchange(settings.typed.trunk_hidden, {});
  ModelSettings::take(settings.typed.rank, options.rank);
  ModelSettings::take(settings.typed.basis, options.basis, "--basis");
  settings.take_training(options);
  return options;
}

MlpOptions mlp_options(ModelSettings& settings) {
  MlpOptions options;
  settings.take_layers(options);
  settings.take_training(options);
  return options;
}

LinearOptions linear_options(ModelSettings& settings) {
  LinearOptions options{.seed = settings.typed.seed, .threads = settings.typed.threads};
  ModelSettings::take(settings.typed.rank, options.rank);
  return options;
}

/// What the FNO and the LNO share.
template <class Options>
Options field_options(ModelSettings& settings) {
  Options options;
  ModelSettings::take(settings.typed.channels, options.channels);
  ModelSettings::take(settings.typed.layers, options.layers);
  ModelSettings::take(settings.typed.activation, options.activation, "--activation");
  options.all_axes = std::exchange(settings.typed.all_axes, false);
  settings.take_training(options);
  return options;
}

FnoOptions fno_options(ModelSettings& settings) {
  auto options = field_options<FnoOptions>(settings);
  ModelSettings::take(settings.typed.modes, options.modes);
  ModelSettings::take(settings.typed.padding, options.padding);
  return options;
}

LnoOptions lno_options(ModelSettings& settings) {
  auto options = field_options<LnoOptions>(settings);
  ModelSettings::take(settings.typed.modes, options.poles);
  return options;
}

LstmOptions lstm_options(ModelSettings& settings) {
  LstmOptions options;
  if (const std::vector<Index> widths = std::exchange(settings.typed.hidden, {}); !widths.empty()) {
    options.hidden = widths[0];
    options.layers = std::ssize(widths);
    require(std::count(widths.begin(), widths.end(), widths[0]) == options.layers, "--hidden is ", join(widths, ","),
            " but the layers of an LSTM on arrays have one width");
  }
  settings.take_training(options);
  return options;
}

/// In float, at twice the speed, if the data has no more digits than that.
Fitted<OperatorModel<>> fit_fno(const OperatorDataset<>& data, const FnoOptions& options) {
  const auto single = [](const Matrix<double>& values) { return values.cast<float>().cast<double>() == values; };
  const Eigen::ArrayXd least = data.queries.colwise().minCoeff();
  const Eigen::ArrayXd greatest = data.queries.colwise().maxCoeff();
  const bool grid_survives = (least.abs() <= 10 * (greatest - least)).all();
  if (!single(data.inputs) || !single(data.outputs) || !grid_survives) return fit(data, options);
  Fitted<OperatorModel<float>> fitted = fit(data.cast<float>(), options);
  Record record = fitted.model.to_record();
  record.put("training", Sampling<double>::of(data));  // the queries with all their digits
  return {operator_from_record<double>(record), std::move(fitted.report)};
}

}  // namespace

OperatorFitter array_network_fitter(const std::string& name, ModelSettings& settings) {
  const auto fit_with = [&](const auto& options) -> OperatorFitter {
    settings.require_all_taken(name);
    return [options](const OperatorDataset<>& data) { return fit(data, options); };
  };
  if (name == "deeponet") return fit_with(deeponet_options(settings));
  if (name == "mlp") return fit_with(mlp_options(settings));
  if (name == "linear") return fit_with(linear_options(settings));
  if (name == "fno") {
    const FnoOptions options = fno_options(settings);
    settings.require_all_taken(name);
    return [options](const OperatorDataset<>& data) { return fit_fno(data, options); };
  }
  if (name == "lno") return fit_with(lno_options(settings));
  if (name == "lstm") return fit_with(lstm_options(settings));
  return {};
}

OperatorFitter array_network_updater(const OperatorModel<>& earlier, ModelSettings& settings) {
  FurtherOptions options;
  settings.take_training(options);
  settings.require_all_taken("a saved " + earlier.name());
  return [earlier, options](const OperatorDataset<>& data) { return fit_further(earlier, data, options); };
}

}  // namespace oplearn::cli

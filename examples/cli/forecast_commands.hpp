// The commands on logs.
#pragma once

#include "arguments.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/models/forecaster.hpp"

namespace oplearn::cli {

/// The logs with these columns, cut to --rows. What reading left out is printed.
std::vector<TimeSeries<>> load_logs(const DataArguments& data, const std::vector<std::string>& columns);

using ForecastFitter = std::function<Fitted<Forecaster<>>(std::span<const TimeSeries<>>, const Forecasting&)>;

/// The fit of the model that `model` names. A wrong name, or a setting that does not apply, is refused here.
ForecastFitter forecast_fitter(const ModelArguments& model, const ProgressCallback& progress);

/// Trains a saved model further.
ForecastFitter forecast_updater(const Forecaster<>& earlier, const ModelArguments& model,
                                const ProgressCallback& progress);

void fit_logs(const FitArguments& arguments);
void predict_log(const Record& model, const UseArguments& arguments);
void simulate_log(const Record& model, const UseArguments& arguments);
void evaluate_log(const Record& model, const UseArguments& arguments);
void inspect_forecaster(const Record& model);
void inspect_log(const DataArguments& data);

}  // namespace oplearn::cli

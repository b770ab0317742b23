// The commands on logs.
#pragma once

#include "arguments.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/models/forecaster.hpp"

namespace oplearn::cli {

/// The logs with these columns, cut to --rows. What reading left out is printed.
std::vector<TimeSeries<>> load_logs(const DataArguments& data, const std::vector<std::string>& columns);

/// Fits the model that `model` names.
Fitted<Forecaster<>> fit_forecast_model(std::span<const TimeSeries<>> logs, const Forecasting& task,
                                        const ModelArguments& model, const ProgressCallback& progress);

void fit_logs(const FitArguments& arguments);
void predict_log(const Record& model, const UseArguments& arguments);
void simulate_log(const Record& model, const UseArguments& arguments);
void evaluate_log(const Record& model, const UseArguments& arguments);
void inspect_forecaster(const Record& model);
void inspect_log(const DataArguments& data);

}  // namespace oplearn::cli

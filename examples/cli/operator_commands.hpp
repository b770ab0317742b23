// The commands on arrays of functions.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "oplearn/core/record.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/models/operator_model.hpp"

namespace oplearn::cli {

using OperatorFitter = std::function<Fitted<OperatorModel<>>(const OperatorDataset<>&)>;

/// The fit of the named model. A bad name, or a setting that the model has no use for, is refused here.
OperatorFitter operator_fitter(const ModelArguments& model, const ProgressCallback& progress);
/// Trains a saved model further.
OperatorFitter operator_updater(const OperatorModel<>& earlier, const ModelArguments& model,
                                const ProgressCallback& progress);

/// With a model's `training`, outputs without --queries are taken to be at its queries.
OperatorDataset<> load_arrays(const DataArguments& data, const Sampling<double>* training = nullptr);

/// Whether `inspect` should read this as an array.
bool names_array(const std::string& path);

void fit_arrays(const FitArguments& arguments);
void predict_arrays(Record&& model, const UseArguments& arguments);
void evaluate_arrays(Record&& model, const UseArguments& arguments);
void inspect_operator(const Record& model);
void inspect_array(const std::string& path);

}  // namespace oplearn::cli

// The commands on arrays of functions.
#pragma once

#include "arguments.hpp"
#include "oplearn/core/record.hpp"

namespace oplearn::cli {

/// Whether `inspect` should read this as an array.
bool names_array(const std::string& path);

void fit_arrays(const FitArguments& arguments);
void predict_arrays(const Record& model, const UseArguments& arguments);
void evaluate_arrays(const Record& model, const UseArguments& arguments);
void inspect_operator(const Record& model);
void inspect_array(const std::string& path);

}  // namespace oplearn::cli

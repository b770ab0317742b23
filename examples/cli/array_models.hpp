// The networks on arrays by name. They have a unit of their own, as they take long to compile.
#pragma once

#include "model_settings.hpp"
#include "operator_commands.hpp"

namespace oplearn::cli {

inline constexpr const char* array_network_names = "deeponet, mlp, linear, fno, lno, lstm";

/// Empty if the name is none of those.
OperatorFitter array_network_fitter(const std::string& name, ModelSettings& settings);
/// Trains a saved network further.
OperatorFitter array_network_updater(const OperatorModel<>& earlier, ModelSettings& settings);

}  // namespace oplearn::cli

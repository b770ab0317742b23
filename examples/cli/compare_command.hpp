// The command that compares models.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace oplearn::cli {

struct CompareArguments {
  DataArguments data;
  DataArguments test_data;  ///< arrays only
  std::optional<double> test;
  ModelArguments model;  ///< only --paper, --seed, --threads and --validation count
  std::vector<std::string> models;
  std::vector<std::string> grid;  ///< each [MODEL:]SETTING=A,B
  bool no_search = false;
  std::string report;
  bool json = false;
  /// Reads options of `fit`, such as "--hidden 8,8 --history 2".
  std::function<ModelArguments(const std::string&)> parse_settings;
};

void compare_models(const CompareArguments& arguments);

}  // namespace oplearn::cli

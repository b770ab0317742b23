// The command line as plain values, so that only main.cpp has to compile the parser.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "log_input.hpp"

namespace oplearn::cli {

struct DataArguments {
  std::vector<std::string> logs;  ///< none when the data are arrays
  /// Column names with a log; files with arrays.
  std::vector<std::string> outputs, inputs;
  std::vector<std::string> states;
  std::string queries;
  Index horizon = 0;
  std::string rows;  ///< FIRST:END, each a data row or a percentage
  LogArguments reading;
};

/// What is not set takes the model's default.
struct ModelArguments {
  std::string model;
  bool paper = false;
  bool for_simulation = false;
  std::uint64_t seed = 0;
  int threads = 0;

  std::vector<Index> hidden, trunk_hidden;
  bool stacked = false;
  bool all_axes = false;
  std::optional<Index> rank, history, order, members, branch_size, trunk_size, channels, modes, layers;
  std::optional<double> padding;
  std::optional<std::string> activation, gate, basis;

  std::optional<std::string> optimiser;
  std::optional<Index> iterations, batch_size;
  std::optional<double> learning_rate, weight_decay, validation;
};

struct FitArguments {
  DataArguments data;
  ModelArguments model;
  std::string from;  ///< a saved model to train further
  std::string output;
};

/// Of the commands that use a saved model.
struct UseArguments {
  std::string model;
  DataArguments data;
  std::string output;
  bool json = false;
  std::optional<double> interval;
  std::string novelty;  ///< a file for each input function's distance from the training data
  Index warm_up = 50;
};

}  // namespace oplearn::cli

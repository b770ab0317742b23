// Options that several commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "arguments.hpp"
#include "log_options.hpp"
#include "oplearn/nn/activation.hpp"

namespace oplearn::cli {

/// A list with commas. Each use of the option takes one word, so that it cannot swallow a file name after it.
template <class Item>
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<Item>& list, const std::string& help) {
  return command.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

inline void add_reading_options(CLI::App& command, DataArguments& data) {
  command.add_option("--rows", data.rows, "Use part of the log, such as :70%, 70%: or 100:500")->type_name("FIRST:END");
  add_log_options(command, data.reading);
}

inline void add_array_options(CLI::App& command, DataArguments& data) {
  add_list(command, "--inputs", data.inputs, "Input columns of the log, or files of input functions")->type_name("A,B");
  command.add_option("--queries", data.queries, "A file of the points at which outputs are sampled")->type_name("FILE");
}

/// What to learn from.
inline void add_data_options(CLI::App& command, DataArguments& data) {
  command.add_option("LOG", data.logs, "CSV logs of one plant, oldest first; none for arrays")->type_name("");
  add_list(command, "--outputs", data.outputs, "Columns to forecast, or files of output functions")->type_name("A,B");
  add_array_options(command, data);
  add_list(command, "--states", data.states, "Further measured columns, read but not forecast")->type_name("A,B");
  command.add_option("--horizon", data.horizon, "Samples to forecast")->type_name("N");
  add_reading_options(command, data);
}

inline void add_run_options(CLI::App& command, ModelArguments& model) {
  command.add_flag("--paper", model.paper, "The method exactly as published");
  command.add_option("--seed", model.seed, "The same seed gives the same model")
      ->type_name("N")
      ->check(CLI::Range(0.0, 1e18).description(""));
  command.add_option("--threads", model.threads, "All by default; it never changes the result")->type_name("N");
}

inline void add_size_options(CLI::App& command, ModelArguments& model) {
  const char* group = "The model (each has its own defaults)";
  const auto add = [&](const char* name, auto& target, const char* kind, const std::string& help) {
    command.add_option(name, target, help)->type_name(kind)->group(group);
  };
  add_list(command, "--hidden", model.hidden, "Widths of the hidden layers")->type_name("N,N")->group(group);
  add("--activation", model.activation, "NAME", join(names_of(Activation{})));
  add("--rank", model.rank, "N", "Basis functions that branch and trunk share");
  command.add_flag("--stacked", model.stacked, "Give a DeepONet one branch for each basis function")->group(group);
  add_list(command, "--trunk-hidden", model.trunk_hidden, "Widths in a DeepONet's trunk, on arrays")
      ->type_name("N,N")
      ->group(group);
  add("--basis", model.basis, "NAME", "A DeepONet's basis on arrays: auto, trunk or pod");
  add("--history", model.history, "N", "Past samples that a forecast reads");
  add("--gate", model.gate, "NAME", "When an input starts to act: step, strict or sigmoid");
  add("--order", model.order, "N", "States that the default Causal-DeepONet carries");
  add("--members", model.members, "N", "Networks that the default Causal-DeepONet averages");
  add("--branch-size", model.branch_size, "M", "RBON's centres among the inputs");
  add("--trunk-size", model.trunk_size, "N", "RBON's centres among the queries");
  add("--channels", model.channels, "N", "Width of an FNO or LNO");
  add("--modes", model.modes, "N", "An FNO's modes or an LNO's poles, per axis");
  add("--layers", model.layers, "N", "Blocks of an FNO or LNO");
  add("--padding", model.padding, "SHARE", "Zeros after each axis in an FNO; 0 for periodic data");
  command.add_flag("--all-axes", model.all_axes, "Run an FNO or LNO along output axes that the inputs lack, too")
      ->group(group);
}

inline void add_training_options(CLI::App& command, ModelArguments& model) {
  const auto add = [&](const char* name, auto& target, const char* kind, const char* help) {
    command.add_option(name, target, help)->type_name(kind)->group("Training");
  };
  add("--optimiser", model.optimiser, "NAME", "adam, lbfgs or lm (Levenberg-Marquardt)");
  add("--iterations", model.iterations, "N", "Optimiser steps at most");
  add("--learning-rate", model.learning_rate, "X", "Adam's peak rate");
  add("--batch-size", model.batch_size, "N", "Samples in an Adam step; 0 for all");
  add("--weight-decay", model.weight_decay, "X", "Penalty on the squared weights");
  add("--validation", model.validation, "SHARE", "Share of the data that picks the best weights");
}

}  // namespace oplearn::cli

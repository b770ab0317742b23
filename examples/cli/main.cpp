// The oplearn command: parses the command line and hands over to the commands on logs or on arrays.
#include <CLI/CLI.hpp>
#include <iostream>

#include "common_options.hpp"
#include "compare_options.hpp"
#include "export_options.hpp"
#include "forecast_commands.hpp"
#include "heap.hpp"
#include "operator_commands.hpp"
#include "output_files.hpp"
#include "progress_bar.hpp"

namespace oplearn::cli {
namespace {

bool forecasts(const Record& model) { return model.get<std::string>("task") == "forecast"; }

void add_fit_command(CLI::App& app, FitArguments& arguments) {
  CLI::App& command = *app.add_subcommand("fit", "Fit a model to logs or to arrays of functions, and save it");
  add_data_options(command, arguments.data);
  command.add_option("-o,--output", arguments.output, "The model file to write")->required()->type_name("MODEL");
  command.add_option("--model", arguments.model.model, "causal-deeponet for logs and rbon for arrays, by default")
      ->type_name("NAME");
  command.add_flag("--for-simulation", arguments.model.for_simulation, "Train for long runs from inputs alone");
  command.add_option("--from", arguments.from, "Train this saved model further")->type_name("MODEL");
  add_run_options(command, arguments.model);
  add_size_options(command, arguments.model);
  add_training_options(command, arguments.model);
  command.callback([&] {
    check_output(arguments.output, arguments.data);
    arguments.data.logs.empty() ? fit_arrays(arguments) : fit_logs(arguments);
  });
}

using UseOnLog = void(const Record&, const UseArguments&);
using UseOnArrays = void(Record&&, const UseArguments&);

/// A command that takes a saved model and data, and runs the function for the model's kind of data.
CLI::App& add_model_command(CLI::App& app, const char* name, const char* help, UseArguments& arguments,
                            UseOnLog* on_log, UseOnArrays* on_arrays) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("MODEL", arguments.model, "A saved model")->required()->type_name("");
  command.add_option("LOG", arguments.data.logs, "A CSV log; none for arrays")->type_name("");
  add_reading_options(command, arguments.data);
  if (on_arrays) add_array_options(command, arguments.data);
  command.callback([&arguments, on_log, on_arrays] {
    if (!arguments.output.empty()) check_output(arguments.output, arguments.data, arguments.model);
    Record model = read_record(arguments.model);
    require(forecasts(model) || (on_arrays && arguments.data.logs.empty()), arguments.model,
            " is a model of arrays of functions, not of a log; use predict or evaluate with --inputs");
    forecasts(model) ? on_log(model, arguments) : on_arrays(std::move(model), arguments);
  });
  return command;
}

void add_use_commands(CLI::App& app, UseArguments& arguments) {
  CLI::App& predict = add_model_command(app, "predict", "Write a model's forecasts or output functions", arguments,
                                        predict_log, predict_arrays);
  predict.add_option("-o,--output", arguments.output, "The file to write")->required()->type_name("FILE");
  predict.add_option("--interval", arguments.interval, "Add bounds that hold the outcome this often, such as 0.9")
      ->type_name("P");
  predict
      .add_option("--novelty", arguments.novelty,
                  "With arrays, also write how far each input is from the training data")
      ->type_name("FILE");

  CLI::App& simulate =
      add_model_command(app, "simulate", "Run a model on a log's inputs alone", arguments, simulate_log, nullptr);
  simulate.add_option("-o,--output", arguments.output, "The CSV file to write")->required()->type_name("FILE");
  simulate.add_option("--warm-up", arguments.warm_up, "Rows whose measured outputs set the state; 50 by default")
      ->type_name("N");

  CLI::App& evaluate =
      add_model_command(app, "evaluate", "Score a model on data", arguments, evaluate_log, evaluate_arrays);
  add_list(evaluate, "--outputs", arguments.data.outputs, "Files of the true output functions")->type_name("A,B");
  evaluate.add_flag("--json", arguments.json, "Print the scores as JSON");
}

void add_inspect_command(CLI::App& app, DataArguments& data) {
  CLI::App& command = *app.add_subcommand("inspect", "Describe a log, an array or a saved model");
  command.add_option("FILE", data.logs, "What to describe")->required()->expected(1)->type_name("");
  add_reading_options(command, data);
  command.callback([&] {
    const std::string& path = data.logs[0];
    if (names_array(path)) return inspect_array(path);
    std::string start(9, ' ');
    if (std::filesystem::is_regular_file(path)) open_file(path).read(start.data(), std::ssize(start));
    if (!starts_like_model(start) && !path.ends_with(".safetensors")) return inspect_log(data);
    const Record model = read_record(path);
    forecasts(model) ? inspect_forecaster(model) : inspect_operator(model);
  });
}

int run(int argc, char** argv) {
  CLI::App app("Learns forecasts of plants from logs, and operators from arrays of functions.", "oplearn");
  app.set_version_flag("--version", OPLEARN_VERSION);
  app.require_subcommand(0, 1);
  FitArguments fitting;
  UseArguments using_model;
  DataArguments inspected;
  add_fit_command(app, fitting);
  add_use_commands(app, using_model);
  add_inspect_command(app, inspected);
  add_compare_command(app);
  add_export_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << "oplearn: " << error.what() << "; see --help\n";
    return 2;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 2;
  }
  require(std::cout.flush().good(), "cannot write to the standard output");
  return 0;
}

}  // namespace
}  // namespace oplearn::cli

int main(int argc, char** argv) {
  oplearn::cli::prepare_heap();
  int status = 1;
  try {
    status = oplearn::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "oplearn: out of memory; use fewer rows or a smaller model\n";
  } catch (const std::exception& error) {
    std::cerr << "oplearn: " << error.what() << '\n';
  }
  return oplearn::cli::interrupted != 0 ? 130 : status;
}

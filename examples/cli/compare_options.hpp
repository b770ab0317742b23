// The options of `oplearn compare`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>
#include <span>

#include "common_options.hpp"
#include "compare_command.hpp"

namespace oplearn::cli {

inline ModelArguments parse_settings(const std::string& words) {
  ModelArguments model;
  CLI::App parser;
  parser.set_help_flag();
  add_size_options(parser, model);
  add_training_options(parser, model);
  try {
    parser.parse(words);
  } catch (const CLI::ParseError&) {
    fail("--grid cannot set '", words, "'; 'oplearn fit --help' lists the settings and their values");
  }
  return model;
}

inline void add_compare_command(CLI::App& app) {
  const auto arguments = std::make_shared<CompareArguments>();
  arguments->parse_settings = parse_settings;
  CLI::App& command = *app.add_subcommand("compare", "Fit several models, and score them on held-out data");
  add_data_options(command, arguments->data);
  add_list(command, "--models", arguments->models, "Names as for fit --model; paper-NAME is the published form")
      ->type_name("A,B");
  command.add_option("--test", arguments->test, "Share of the data to test on, the end of a log; 0.3 by default")
      ->type_name("SHARE");
  DataArguments& test = arguments->test_data;
  add_list(command, "--test-inputs", test.inputs, "Arrays to test on, in place of --test")->type_name("A,B");
  add_list(command, "--test-outputs", test.outputs, "Their output functions")->type_name("A,B");
  command.add_option("--test-queries", test.queries, "Their points, if they have others")->type_name("FILE");
  command.add_option("--grid", arguments->grid, "Values to try, such as mlp:hidden=8,32,16x16 or history=0,2")
      ->type_name("[MODEL:]SETTING=A,B")
      ->allow_extra_args(false);
  command.add_flag("--no-search", arguments->no_search, "Try no sizes but the default and those of --grid");
  command.add_option("--report", arguments->report, "Write a page with plots")->type_name("FILE.html");
  command.add_flag("--json", arguments->json, "Print the results as JSON");
  add_run_options(command, arguments->model);

  // A setting of `fit` is a grid of one value, for every model that has the setting.
  const std::size_t first_setting = command.get_options().size();
  add_size_options(command, arguments->model);
  add_training_options(command, arguments->model);
  command.callback([arguments, &command, first_setting] {
    const std::vector<CLI::Option*> options = command.get_options();
    for (const CLI::Option* option : std::span(options).subspan(first_setting)) {
      if (option->count() == 0) continue;
      const std::string value = option->get_expected_min() == 0 ? "true" : join(option->results(), "x");
      arguments->grid.push_back(option->get_lnames()[0] + "=" + value);
    }
    compare_models(*arguments);
  });
}

}  // namespace oplearn::cli

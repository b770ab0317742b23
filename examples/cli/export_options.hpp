#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "export_header.hpp"
#include "output_files.hpp"

namespace oplearn::cli {

inline void add_export_command(CLI::App& app) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = *app.add_subcommand("export", "Embed a model in a C header, for targets without a file system");
  command.add_option("MODEL", arguments->model, "A saved model")->required()->type_name("");
  command.add_option("-o,--output", arguments->output, "The header to write")->required()->type_name("FILE.h");
  command.add_option("--name", arguments->name, "What its C names start with; the header's own name by default")
      ->type_name("NAME");
  command.callback([arguments] {
    check_output(arguments->output, {}, arguments->model);
    const std::string name = export_header(*arguments);
    std::cout << "Wrote " << arguments->output << ". Call " << name
              << "_load(), and link with oplearn/control/c_interface.cpp.\n";
  });
}

}  // namespace oplearn::cli

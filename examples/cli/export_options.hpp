#pragma once

#include <CLI/CLI.hpp>

namespace oplearn::cli {

inline void add_export_command(CLI::App&) {}

}  // namespace oplearn::cli

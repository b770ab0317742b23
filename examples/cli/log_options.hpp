// The options of every command that reads a log.
#pragma once

#include <CLI/CLI.hpp>

#include "log_input.hpp"

namespace oplearn::cli {

inline void add_log_options(CLI::App& command, LogArguments& typed) {
  const auto add = [&](const char* name, auto& target, const char* kind, const std::string& help) {
    command.add_option(name, target, help)->type_name(kind)->group("Reading the log (found from the file where clear)");
  };
  add("--time", typed.time, "COLUMN", "The time column; Date+Time for two; none for evenly sampled rows");
  add("--resample", typed.resample, "PERIOD", "Bring the log to a period such as 30s or 5min, from past values only");
  add("--hold", typed.hold, "TIME", "For how long --resample may repeat a value");
  add("--date-order", typed.date_order, "ORDER", "How to read 01/02/03: dmy, mdy or ymd");
  add("--time-unit", typed.time_unit, "UNIT", "What a numeric time counts: " + join(names_of(TimeUnit{})));
  add("--separator", typed.separator, "CHARACTER", "What parts the cells: comma, semicolon, tab, space or any other");
  add("--decimal", typed.decimal, "MARK", "The decimal mark: point or comma");
  add("--missing", typed.missing, "CODES", "The numbers that stand for no reading, such as -999,9999; or none");
  add("--header-line", typed.header_line, "LINE", "The line with the column names, from 1");
  add("--encoding", typed.encoding, "NAME", "The text's encoding if it is not UTF-8, such as cp1252 or utf-16");
}

}  // namespace oplearn::cli

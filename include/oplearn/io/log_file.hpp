// Reading a log as a logger, a spreadsheet or a script saved it. See docs/logs.md.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "oplearn/data/resample.hpp"
#include "oplearn/data/tidy_times.hpp"
#include "oplearn/data/time_series.hpp"
#include "oplearn/io/file.hpp"
#include "oplearn/io/log_options.hpp"
#include "oplearn/io/log_reader.hpp"
#include "oplearn/io/missing_codes.hpp"
#include "oplearn/io/temporary_copy.hpp"

namespace oplearn {
namespace detail {

template <class Scalar>
TimeSeries<Scalar> make_regular(TimeSeries<Scalar> log, const LogOptions& options) {
  blank_missing_codes(log, options.missing_codes);
  tidy_times(log, options.resample != 0);
  if (options.resample != 0) return resample(log, options.resample, options.hold);
  return log;
}

}  // namespace detail

/// A log from UTF-8 text. A bad cell is an error only once its column is used, through TimeSeries::channel.
template <class Scalar = double>
TimeSeries<Scalar> parse_time_series(std::string_view bytes, const LogOptions& options = {}) {
  return detail::make_regular(detail::LogReader<Scalar>(bytes, options).read(), options);
}

/// The same from an open file, a block at a time. Errors and faults name the `path`.
template <class Scalar = double>
TimeSeries<Scalar> parse_log_file(const std::filesystem::path& path, const std::shared_ptr<const RegularFile>& file,
                                  const LogOptions& options) {
  return naming_file(path, [&] {
    TimeSeries<Scalar> log = detail::LogReader<Scalar>(detail::CsvText(file), options).read();
    for (std::string& fault : log.faults) {
      if (!fault.empty()) fault.insert(0, path.string() + ": ");
    }
    return detail::make_regular(std::move(log), options);
  });
}

template <class Scalar = double>
TimeSeries<Scalar> read_time_series(const std::filesystem::path& path, const LogOptions& options = {}) {
  return parse_log_file<Scalar>(path, detail::open_or_copy(path, csv_byte_limit), options);
}

}  // namespace oplearn

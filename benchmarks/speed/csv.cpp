// Reading logs from a file, time stamps included. benchmarks/peers/files.py reads the same bytes.
#include <unistd.h>

#include "cases.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "oplearn/io/log_file.hpp"

namespace oplearn::speed {

/// Five-minute samples with up to three decimals.
inline TimeSeries<> csv_workload(Index rows, Index channels) {
  TimeSeries<> log{.values = Matrix<double>(rows, channels), .period = 300, .calendar = true};
  for (Index channel = 0; channel < channels; ++channel) log.names.push_back(text('x', channel));
  for (Index row = 0; row < rows; ++row) {
    log.times.push_back(static_cast<double>(1600000000 + 300 * row));
    for (Index channel = 0; channel < channels; ++channel) {
      log.values(row, channel) = static_cast<double>((row * 7919 + channel * 104729) % 100003) / 1000;
    }
  }
  return log;
}

inline auto csv_reading(Index rows, Index channels) {
  return [rows, channels](benchmark::State& state) {
    const auto path = std::filesystem::temp_directory_path() / text("oplearn-speed-", getpid(), ".csv");
    write_time_series(csv_workload(rows, channels), path);
    while (state.KeepRunning()) benchmark::DoNotOptimize(read_time_series(path).values.data());
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(std::filesystem::file_size(path)));
    std::filesystem::remove(path);
  };
}

const bool csv_cases = add_case("read/csv-small", csv_reading(1000, 4)) &&
                       add_case("read/csv-wide", csv_reading(10000, 100)) &&
                       add_case("read/csv-large", csv_reading(1000000, 4));

}  // namespace oplearn::speed

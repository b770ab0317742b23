// Logs and arrays to and from files. benchmarks/peers/files.py has the same values.
#include <unistd.h>

#include "cases.hpp"
#include "oplearn/io/csv_matrix.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "oplearn/io/log_file.hpp"
#include "oplearn/io/npy.hpp"
#include "random_data.hpp"

namespace oplearn::speed {

/// Five-minute samples with up to three decimals, or else with all digits.
inline TimeSeries<> csv_workload(Index rows, Index channels, bool rounded) {
  TimeSeries<> log{.values = 100 * uniform_matrix(1, rows, channels), .period = 300, .calendar = true};
  for (Index channel = 0; channel < channels; ++channel) log.names.push_back(text('x', channel));
  for (Index row = 0; row < rows; ++row) log.times.push_back(static_cast<double>(1600000000 + 300 * row));
  if (rounded) log.values = log.values.unaryExpr([](double value) { return std::round(1000 * value) / 1000; });
  return log;
}

inline std::filesystem::path scratch_path() {
  return std::filesystem::temp_directory_path() / text("oplearn-speed-", getpid());
}

template <class Make, class Write, class Read>
bool add_file_cases(const std::string& name, const Make& make, const Write& write, const Read& read) {
  const auto time = [=](benchmark::State& state, bool writing) {
    const auto path = scratch_path();
    const auto data = make();
    write(data, path);
    while (state.KeepRunning()) writing ? write(data, path) : read(path);
    std::filesystem::remove(path);
  };
  return add_case("read/" + name, [=](benchmark::State& state) { time(state, false); }) &&
         add_case("write/" + name, [=](benchmark::State& state) { time(state, true); });
}

inline bool add_csv(Index rows, Index channels, bool rounded = true) {
  return add_file_cases(
      text("csv-", rows, 'x', channels, rounded ? "" : "-all-digits"),
      [=] { return csv_workload(rows, channels, rounded); }, write_time_series<double>,
      [](const std::filesystem::path& path) { benchmark::DoNotOptimize(read_time_series(path).values.data()); });
}

/// Functions in rows, with all digits. The library writes no such file.
inline bool add_csv_matrix(Index rows, Index columns) {
  return add_case(text("read/csv-matrix-", rows, 'x', columns), [=](benchmark::State& state) {
    const Eigen::IOFormat format(17, Eigen::DontAlignCols, ",", "\n", "", "", "", "\n");
    write_file(scratch_path(), [&](std::ostream& file) { file << uniform_matrix(1, rows, columns).format(format); });
    while (state.KeepRunning()) benchmark::DoNotOptimize(read_csv_matrix(scratch_path()).data());
    std::filesystem::remove(scratch_path());
  });
}

inline bool add_npy(Index rows, Index columns) {
  return add_file_cases(
      text("npy-", rows, 'x', columns), [=] { return uniform_matrix(1, rows, columns); },
      [](const Matrix<double>& values, const std::filesystem::path& path) { write_npy(path, values); },
      [](const std::filesystem::path& path) { benchmark::DoNotOptimize(read_npy(path).values.data()); });
}

const bool file_cases = add_csv(1009, 4) && add_csv(10007, 101) && add_csv(100003, 4, false) && add_csv(1000003, 4) &&
                        add_csv_matrix(101, 503) && add_csv_matrix(499, 4099) && add_csv_matrix(20011, 101) &&
                        add_npy(1, 1009) && add_npy(499, 4099) && add_npy(4999, 4099);

}  // namespace oplearn::speed

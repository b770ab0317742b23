// Any bytes as a log and as a matrix. The first two bytes choose the options.
#include <cstdint>
#include <cstdlib>

#include "oplearn/io/csv_matrix.hpp"
#include "oplearn/io/log_file.hpp"

namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

/// The only way to fail is an oplearn::Error of one line.
template <class Read>
void attempt(const Read& read) {
  try {
    read();
  } catch (const oplearn::Error& error) {
    expect(std::string_view(error.what()).find('\n') == std::string_view::npos);
  }
}

/// All that the reader makes of the bytes when it looks ahead in pieces of this size, or row by row for 0.
std::string outcome(std::string_view bytes, const oplearn::LogOptions& options, oplearn::Index piece) try {
  const auto log = oplearn::detail::LogReader<float>(bytes, options).read(piece);
  std::string all = oplearn::join(log.notes) + oplearn::join(log.faults);
  all.append(reinterpret_cast<const char*>(log.times.data()), log.times.size() * sizeof(double));
  for (oplearn::Index i = 0; i < log.values.size(); ++i) {
    const float value = std::fmin(log.values(i), oplearn::infinity<float>);  // NaN has many spellings in bits
    all.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  return all;
} catch (const oplearn::Error& error) {
  return error.what();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace oplearn;
  if (size < 2) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  const LogOptions options{.time = std::array{"", "1", "1+2", "none"}[data[0] & 3],
                           .date_order = static_cast<DateOrder>(data[0] >> 2 & 3),
                           .time_unit = static_cast<TimeUnit>((data[0] >> 4) % names_of(TimeUnit{}).size()),
                           .separator = "\0,; "[data[1] & 3],
                           .decimal = "\0\0.,"[data[1] >> 2 & 3],
                           .header_line = data[1] >> 4 & 3,
                           .resample = std::array{0.0, 0.0, 1.0, 600.0}[data[1] >> 6]};
  attempt([&] {
    const TimeSeries<float> log = parse_time_series<float>(bytes, options);
    try {
      log.check();
    } catch (const Error&) {
      std::abort();
    }
    expect(log.rows() > 0 && !log.values.array().isInf().any());
    expect(std::adjacent_find(log.times.begin(), log.times.end(), std::greater_equal()) == log.times.end());
    expect(!format_time(log, log.rows() - 1, 1).empty());
    log.channel(log.names.back());
  });
  if (size % 4 == 0) expect(outcome(bytes, options, 100) == outcome(bytes, options, 0));
  attempt([&] { expect(parse_csv_matrix(bytes, options.separator, options.decimal).allFinite()); });
  return 0;
}

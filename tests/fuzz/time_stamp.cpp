// Any bytes as a time stamp. A date that is accepted must read back from its ISO 8601 form.
#include "oplearn/io/time_stamp.hpp"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace oplearn;
  const auto stamp = detail::parse_time_stamp({reinterpret_cast<const char*>(data), size});
  if (!stamp || !stamp->has_date) return 0;
  for (const DateOrder order : {DateOrder::dmy, DateOrder::mdy, DateOrder::ymd}) {
    const double seconds = stamp->seconds(order);
    if (!detail::within_calendar(seconds)) continue;
    std::string iso;
    detail::append_date_time(iso, seconds);
    detail::append_utc_offset(iso, stamp->offset);
    const detail::TimeStamp again = detail::parse_time_stamp(iso).value();
    if (!(std::abs(again.seconds(order) - seconds) < 1e-4) || again.offset != stamp->offset) std::abort();
  }
  return 0;
}

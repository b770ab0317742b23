#include "oplearn/io/temporary_copy.hpp"

#include <sys/stat.h>

#include <thread>

#include "../../examples/cli/log_input.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

TEST_CASE("An encoding is converted across pieces, and a character that is cut off is refused") {
  // Two bytes in a character, and seven in a line, so that pieces end within characters.
  std::string file = "y,note\n";
  for (int row = 0; row < 100000; ++row) file += text(100 + row % 900, ",\x82\xA0\n");
  const TemporaryFolder folder;
  const auto load = [&](const std::string& bytes) {
    return cli::load_log(folder.write("japanese.csv", bytes).string(), {.encoding = "shift_jis"}, {"y"});
  };
  const TimeSeries<> log = load(file);
  REQUIRE(log.values.rows() == 100000);
  CHECK(log.values(99999, 0) == 100 + 99999 % 900);
  CHECK_THROWS_WITH(load(file + "1,\x82"), says("japanese.csv") && says(text("byte ", file.size() + 2, " ")));
}

TEST_CASE("A pipe is read as a file is, up to a limit") {
  const TemporaryFolder folder;
  const std::filesystem::path pipe = folder / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  std::string file = "time,y\n";
  for (int row = 0; row < 300000; ++row) file += text(row, ',', row % 77, '\n');
  const auto feed = [&](const std::string& bytes) {
    return std::jthread([&, bytes] { std::ofstream(pipe) << bytes; });
  };
  {
    const std::jthread writer = feed(file);
    CHECK(relative_difference(read_time_series(pipe).values, parse_time_series(file).values) == 0);
  }
  const std::jthread writer = feed(file.substr(0, 101));
  CHECK_THROWS_WITH(detail::temporary_copy(pipe, 100), says("larger than the limit of 100 bytes"));
}

}  // namespace oplearn::testing

#include "command/support.hpp"

namespace oplearn::testing {

// tests/realtime compiles and runs exported headers.
TEST_CASE("export writes a header that describes the model, and refuses bad names", "[export]") {
  const TemporaryFolder folder;
  std::string log = "level,flow */\n";
  for (int row = 0; row < 60; ++row) log += text(row % 7, ',', row % 5, '\n');
  folder.write("log.csv", log);
  succeeds(folder, "oplearn fit log.csv --outputs level --inputs 'flow */' --horizon 2 --paper --iterations 1 -o m");

  CHECK_THAT(succeeds(folder, "oplearn export m -o my-tank.h"), says("my_tank_load()"));
  const std::string header = contents(folder / "my-tank.h");
  CHECK_THAT(header, says("#define MY_TANK_INPUT_SIZE 4\n#define MY_TANK_OUTPUT_SIZE 2"));
  CHECK_THAT(header, says("then {flow __} at each step from 0 to 2"));

  CHECK_THAT(refusal(folder, "oplearn export m -o 3.h"), says("--name"));
  CHECK_THAT(refusal(folder, "oplearn export m -o m"), says("also being read"));
  CHECK_THAT(refusal(folder, "oplearn export log.csv -o my-tank.h"), says("not an oplearn model"));
  CHECK(contents(folder / "my-tank.h") == header);
}

}  // namespace oplearn::testing

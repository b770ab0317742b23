#include <nlohmann/json.hpp>

#include "oplearn/io/csv_writer.hpp"
#include "oplearn/io/log_file.hpp"
#include "oplearn/problems/room.hpp"
#include "support.hpp"

namespace oplearn::testing {

inline const std::string room_columns = " --outputs T_zone --inputs m_sa,T_sa,T_oa ";
inline const std::string quick_fit =
    "oplearn fit room.csv" + room_columns + "--horizon 4 --members 3 --iterations 100 ";

/// A folder with room.csv, whose last `planned` rows have no output.
struct RoomFolder : TemporaryFolder {
  TimeSeries<> log = simulate_room({.rows = 300}).log;

  explicit RoomFolder(Index planned = 0) {
    TimeSeries<> written = log;
    written.values.col(0).tail(planned).setConstant(missing<>);
    write_time_series(written, *this / "room.csv");
  }
  TimeSeries<> table(const std::string& name) const { return read_time_series(*this / name, {.time = "none"}); }
};

TEST_CASE("The scores of evaluate are those of the forecasts that predict writes", "[command]") {
  const RoomFolder folder;
  CHECK_THAT(succeeds(folder, quick_fit + "--rows :70% -o m"), says("persistence MSE"));
  succeeds(folder, "oplearn predict m room.csv --rows 70%: --interval 0.9 -o f.csv");
  const TimeSeries<> table = folder.table("f.csv");
  CHECK(table.names == std::vector<std::string>{"row", "time", "step", "T_zone", "T_zone_lower", "T_zone_upper"});
  double squares = 0;
  for (const auto row : table.values.rowwise()) {
    REQUIRE(row(1) == 300 * (row(0) + row(2)));
    REQUIRE((row(0) >= 210 && row(4) < row(3) && row(3) < row(5)));
    squares += std::pow(row(3) - folder.log.values(std::lround(row(0) + row(2)), 0), 2);
  }
  const auto scores = nlohmann::json::parse(succeeds(folder, "oplearn evaluate m room.csv --rows 70%: --json"));
  const double mse = scores["outputs"][0]["mean_mse"];
  CHECK(4 * scores["forecasts"].get<Index>() == table.rows());
  CHECK(std::abs(squares / static_cast<double>(table.rows()) - mse) < 1e-12);
  CHECK(mse < 0.2 * scores["outputs"][0]["mean_persistence_mse"].get<double>());
  CHECK_THAT(succeeds(folder, "oplearn inspect m"), says("300 s") && says("m_sa, T_sa, T_oa"));
  CHECK_THAT(succeeds(folder, "oplearn inspect room.csv"), says("300 rows") && says("T_oa"));
}

TEST_CASE("Rows with planned inputs are forecast from the last measurement", "[command]") {
  const Index planned = GENERATE(2, 4, 9);
  const RoomFolder folder(planned);
  succeeds(folder, quick_fit + "-o m && oplearn predict m room.csv -o f.csv");
  const TimeSeries<> table = folder.table("f.csv");
  const auto last = table.values.bottomRows(1);
  const Index steps = std::min<Index>(planned, 4);
  CHECK(std::lround(last(0, 0)) == 299 - planned);
  CHECK(std::lround(last(0, 2)) == steps);
  CHECK(std::abs(last(0, 3) - folder.log.values(299 - planned + steps, 0)) < 0.5);
}

TEST_CASE("The same seed gives the same file on any number of threads", "[command]") {
  const RoomFolder folder;
  succeeds(folder,
           quick_fit + "--threads 1 -o a && " + quick_fit + "--threads 2 -o b && " + quick_fit + "--seed 1 -o c");
  CHECK(contents(folder / "a") == contents(folder / "b"));
  CHECK(contents(folder / "a") != contents(folder / "c"));
}

TEST_CASE("A model for simulation is fitted to two logs, trained further and run", "[command]") {
  const RoomFolder folder(250);
  write_time_series(simulate_room({.rows = 200, .seed = 1}).log, folder / "a.csv");
  write_time_series(simulate_room({.rows = 200, .seed = 2}).log, folder / "b.csv");
  succeeds(folder,
           "oplearn fit a.csv b.csv" + room_columns + "--for-simulation --members 1 --order 1 --iterations 300 -o m");
  succeeds(folder, "oplearn fit b.csv --from m -o m && oplearn simulate m room.csv --warm-up 50 -o s.csv");
  const TimeSeries<> table = folder.table("s.csv");
  REQUIRE(table.names == std::vector<std::string>{"row", "T_zone"});
  CHECK(table.values.col(0) == Vector<double>::LinSpaced(250, 50, 299));
  CHECK(relative_difference(table.values.col(1), folder.log.values.col(0).tail(250)) < 0.02);
}

TEST_CASE("Bad input gets one line with its cause and place, and the output stays as it was", "[command]") {
  const RoomFolder folder;
  succeeds(folder, quick_fit + "-o good");
  folder.write("out", "earlier");
  folder.write("bad.csv", "y,u\n1,2\n2,3\n3,4x\n4,5\n5,6\n");
  folder.write("short.csv", "y,u\n1,2\n2,3\n");
  folder.write("cut", contents(folder / "good").substr(0, 5000));
  const auto refused = [&](const std::string& arguments) {
    return refusal(folder, "oplearn " + arguments + " -o out");
  };
  CHECK_THAT(refused("fit room.csv --outputs T_room --inputs m_sa --horizon 4"), says("T_room") && says("T_zone"));
  CHECK_THAT(refused("fit bad.csv --outputs y --inputs u --horizon 1"), says("line 4") && says("4x"));
  CHECK_THAT(refused("fit short.csv --outputs y --inputs u --horizon 4"), says("too few rows") && says("only 2"));
  CHECK_THAT(refused("fit absent.csv --outputs y --horizon 4"), says("absent.csv"));
  CHECK_THAT(refused("fit room.csv" + room_columns), says("--horizon"));
  CHECK_THAT(refused("fit room.csv --horizon 999999999999" + room_columns), says("horizon"));
  CHECK_THAT(refused("fit room.csv --horizon 4 --model other" + room_columns), says("one of"));
  CHECK_THAT(refused("fit room.csv --horizon 4 --paper --members 3" + room_columns), says("--members does not apply"));
  CHECK_THAT(refused("predict cut room.csv"), says("cut short"));
  CHECK_THAT(refused("predict good room.csv --resample 1min"), says("period"));
  CHECK_THAT(refused("predict good room.csv --rows 298:"), says("too few rows"));
  CHECK(contents(folder / "out") == "earlier");
  CHECK_THAT(refusal(folder, "oplearn predict good room.csv -o ./room.csv"), says("also being read"));

  // A limit on the size of files stands in for a full disk.
  CHECK_THAT(refusal(folder, "trap '' XFSZ; ulimit -f 8; oplearn predict good room.csv -o out"), says("cannot write"));
  CHECK(contents(folder / "out") == "earlier");
  CHECK(succeeds(folder, "ls -A | grep -c partial || true") == "0\n");
}

TEST_CASE("An interrupted fit saves its best model so far, and not over an earlier file", "[command]") {
  const RoomFolder folder;
  folder.write("m.safetensors", "earlier");
  const Outcome outcome = shell(folder, "timeout --preserve-status -s INT 2 oplearn fit room.csv" + room_columns +
                                            "--horizon 4 --paper --iterations 1000000000 -o m.safetensors");
  CHECK(outcome.status == 130);
  CHECK_THAT(outcome.out, says("cancelled"));
  CHECK(contents(folder / "m.safetensors") == "earlier");
  const auto scores =
      nlohmann::json::parse(succeeds(folder, "oplearn evaluate m.interrupted.safetensors room.csv --json"));
  CHECK(scores["outputs"][0]["mean_r2"] > 0.5);
}

TEST_CASE("The published network forecasts room104 far better than persistence", "[command]") {
  const auto log = public_data("hvac/room104.csv");
  if (!log) return;
  const TemporaryFolder folder;
  const std::string path = "'" + std::filesystem::absolute(*log).string() + "'";
  succeeds(folder, "oplearn fit " + path + " --rows :70% --paper --horizon 4 -o m --outputs r104_room_temp" +
                       " --inputs r104_airflow_current,r104_supply_discharge_temp,r104_thermostat_outside_temp");
  const auto scores = nlohmann::json::parse(succeeds(folder, "oplearn evaluate m " + path + " --rows 70%: --json"));
  CHECK(scores["outputs"][0]["mean_mse"] <= 0.08);
}

}  // namespace oplearn::testing

#include "oplearn/io/log_file.hpp"

#include "../../examples/cli/log_input.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/io/csv_writer.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// The log as "time u y; ...", with '_' for a missing value.
static std::string spelled(const TimeSeries<>& log, const std::vector<std::string>& columns = {"u", "y"}) {
  std::vector<std::string> rows;
  for (Index row = 0; row < log.rows(); ++row) {
    rows.push_back(format_time(log, row));
    for (const std::string& name : columns) {
      const double value = log.values(row, log.channel(name));
      rows.back() += std::isnan(value) ? " _" : text(' ', value);
    }
  }
  return join(rows, "; ");
}

/// A log with these times, whose u is the row's number.
static TimeSeries<> with_times(const std::vector<std::string>& times, const LogOptions& options = {},
                               const std::string& name = "time") {
  std::string file = name + ",u\n";
  for (std::size_t row = 0; row < times.size(); ++row) file += text(times[row], ',', row, '\n');
  return parse_time_series(file, options);
}

static std::string last_time(const TimeSeries<>& log) { return format_time(log, log.rows() - 1); }

TEST_CASE("One log in many spellings") {
  for (const char* file : {
           "time,u,y\n2024-03-04 23:55,1.5,-2\n2024-03-05 00:00,3,1234.5\n",
           "\uFEFF\"Time\",U [V], Y (K) ,\r\n\"2024-03-04T23:55\",1.5, -2 ,\r\n\r\n2024-03-05T00:00,3,\"1,234.5\",",
           "Datum;Zeit;u;y\r04.03.2024;23:55:00;1,5;-2\r;;;\r05.03.2024;00:00:00;3;1.234,5\r",
           "sep=|\nstamp|u|y\n3/4/2024 11:55 PM|1.5|-2\n3/5/2024 12:00 AM|3|1234.5\n",
           ("Report,,\nSite,North,Roof\nInterval,5,\n,,\ntime,u,y\n,V,degC\n04/03/24 23:55,1.5,-2\n"
            "05/03/24 00:00,3,1234.5\nTotal,4.5,1232.5\n** End of report **\n"),
           "mode\twhen\tu\ty\nfan 1 on\t4 Mar 2024 23:55\t1.5\t-2\nfan 1 on\t5 Mar 2024 00:00\t3\t1234.5\n",
           "# logger 7\n# time u [V] y [K]\n2024-03-04 23:55  1.5 -2\n2024-03-05 00:00\t3 1234.5\n",
           "Date,u,y\n45355.99653,1.5,-2\n45356,3,1234.5\n",
           "Date,Time,u,y\n45355,23:55,1.5,-2\n45356,0:00,3,1234.5\n",
           "time,u,y\n202403042355,1.5,-2\n202403050000,3,1234.5\n",
           "time,u,y\n2024-03-05 00:00,3,1234.5\ntime,u,y\n2024-03-04 23:55,1.5,-2\n2024-03-04 23:55,1.5,-2\n",
           "time,u,y\n2024-03-04 23:55,1.5,\n2024-03-04 23:55,,-2\n2024-03-05 00:00,3,1234.5\n",
           "tag,time,u,y\n#1 fan,2024-03-04 23:55,1.5,-2\n#1 fan,2024-03-05 00:00,3,1234.5\n",
           ",Room,Room\ntime,u,y\n2024-03-04 23:55,1.5,-2\n2024-03-05 00:00,3,1234.5\n",
       }) {
    INFO(file);
    const TimeSeries<> log = parse_time_series(file);
    CHECK(spelled(log) == "2024-03-04T23:55:00 1.5 -2; 2024-03-05T00:00:00 3 1234.5");
    CHECK(log.period == 300);
  }
}

TEST_CASE("A log without times is evenly sampled") {
  for (const char* file : {"u,y\n1.5,2\n,\n3,4\n", "u, y\n\n1.5, 2\nNaN, No Data\n\n3, 4\n,\n",
                           "u y\n1,5 2\nNA NA\n3 4", "Rig,B\nRate,10\nu,y\n1.5,2\n#N/A,null\n# paused\n3,4\nTotal,6\n",
                           "label,u,y\na,1.5,2\nb,,\nc,3,4\nTotal,4.5,6\n"}) {
    INFO(file);
    const TimeSeries<> log = parse_time_series(file);
    CHECK(spelled(log) == "0 1.5 2; 1 _ _; 2 3 4");
    CHECK(log.times.empty());
  }
  CHECK(spelled(parse_time_series("room temp\n1,5\n\n2\n", {.decimal = ','}), {"room temp"}) == "0 1.5; 1 _; 2 2");
  CHECK(spelled(parse_time_series("u,y\ntrue,ON\nFalse,no\n")) == "0 1 1; 1 0 0");
  CHECK(parse_time_series("T,t_in\n20,20\n21,21\n22,22\n").times.empty());
  CHECK(parse_time_series("t,u\n20,1\n21,1\n20.5,1\n").times.empty());
  CHECK(parse_time_series("time,u\n0,1\n5,1\n", {.time = "none"}).names.size() == 2);
}

TEST_CASE("Columns without a header go by number") {
  const TimeSeries<> log = parse_time_series("  0.0 NaN 5\n  0.5 2   6\n", {.time = "1"});
  CHECK(spelled(log, {"2", "3"}) == "0 _ 5; 0.5 2 6");
  // Names with spaces cannot be matched to columns between spaces.
  CHECK(parse_time_series("zone temp flow\n1 2\n3 4\n").names == std::vector<std::string>{"1", "2"});
  CHECK_THROWS_WITH(parse_time_series("a b c\n1 2 3\n4 6\n7 8 9\n"), says("line 3 has fewer"));
  CHECK(parse_time_series("10,20\n1,2\n3,4\n", {.header_line = 1}).names[1] == "20");
  CHECK_THROWS_WITH(parse_time_series("T,T\n1,2\n").channel("T"), says("'T (column 1)', 'T (column 2)'"));
}

TEST_CASE("A bad cell is an error when its column is used") {
  const TimeSeries<> log = parse_time_series("Title\n\nu,y,z\noops,1,2\n3,4,1.5x\n5,6,7\n");
  CHECK(spelled(log, {"y"}) == "0 1; 1 4; 2 6");
  CHECK_THROWS_WITH(log.channel("u"), "line 4: 'oops' in column 'u' is not a number");
  CHECK_THROWS_WITH(log.channel("z"), says("line 5: '1.5x'"));
  CHECK_THROWS_WITH(parse_time_series("u,y\ninf,1\n2,3\n").channel("u"), says("line 2"));
  CHECK_THROWS_WITH(parse_time_series("u;y\n1,5;1\n1;1\n1;1\n3,;1\n1;1\n1;1\n").channel("u"), says("line 5: '3,'"));
  CHECK_THROWS_WITH(parse_time_series<float>("u\n1e39\n").channel("u"), says("too large"));
  CHECK(parse_time_series("u,y,z\n1,2,3\n", {.columns = {"Z", "u"}}).names == std::vector<std::string>{"u", "z"});
}

TEST_CASE("Planned inputs at the end survive") {
  CHECK(spelled(parse_time_series("time,u,y\n0,1,2\n1,3,\n2,4\n")) == "0 1 2; 1 3 _; 2 4 _");
  CHECK(spelled(parse_time_series("y,u\n2,1\n,3\n,4\n")) == "0 1 2; 1 3 _; 2 4 _");
  CHECK(spelled(parse_time_series("u y\n1 2\n3\n4\n")) == "0 1 2; 1 3 _; 2 4 _");
}

TEST_CASE("A line that was cut off gives no value") {
  const std::string rows = "time,u,y\n100,10.50,21.25\n101,11.50,22.25\n102,12.50,23.25\n", last = "103,13.50,24.25";
  for (std::size_t size = 1; size <= last.size(); ++size) {
    const TimeSeries<> log = parse_time_series(rows + last.substr(0, size));
    INFO(last.substr(0, size));
    const bool kept = size == last.size() || size == 10;  // up to a separator, every value is whole
    CHECK(log.rows() == (kept ? 4 : 3));
    CHECK((kept ? log.notes.empty() : says("seems cut off").match(join(log.notes))));
  }
  CHECK(parse_time_series(rows + "103,13.50,2", {.columns = {"u"}}).rows() == 4);
  CHECK(parse_time_series(rows + "103,13.50,\"24.25").rows() == 3);
  CHECK(parse_time_series(rows + "103,1\n104,2").rows() == 5);
  CHECK_THAT(join(parse_time_series(rows + "103,1\n").notes), says("ends in 1 row with fewer cells"));
  CHECK_THAT(join(parse_time_series(rows + "103,1,0\n104,1,24").notes), says("'24' is taken as whole"));
  const TimeSeries<> restarted = parse_time_series(rows + "103,1\n104,14.50,25.25\n");
  CHECK_THAT(spelled(restarted), says("103 _ _; 104 14.5"));
  CHECK_THAT(join(restarted.notes), says("1 number that seemed cut off"));
  CHECK(parse_time_series("time,u\n2024-03-04 10:00,1\n2024-03-04 11:00,2\n2024-03-04 1").rows() == 2);
}

TEST_CASE("Codes far from the readings are missing values") {
  const std::string file = "u,y\n20.5,-999\n-9999,-1200\n9.9e37,999\n21,1001\n";
  const TimeSeries<> log = parse_time_series(file);
  CHECK(spelled(log) == "0 20.5 -999; 1 _ -1200; 2 _ 999; 3 21 1001");
  CHECK_THAT(join(log.notes), says("2 codes such as -9999 for missing values in 'u'; '--missing none'"));
  CHECK(spelled(parse_time_series("u,y\n0,1013\n65535,-999\n")) == "0 0 1013; 1 65535 _");
  CHECK(std::isnan(parse_time_series<float>("u\n1\n-99.9\n").values(1, 0)));
  CHECK(parse_time_series(file, cli::log_options({.missing = "none"}, {})).values(1, 0) == -9999);
  CHECK_THAT(spelled(parse_time_series(file, cli::log_options({.missing = "-999,21"}, {}))),
             says("0 20.5 _; 1 -9999") && says("3 _ 1001"));
  CHECK_THROWS_WITH(cli::log_options({.missing = "x"}, {}), says("--missing is 'x'"));
}

TEST_CASE("A row of data is not lost to a time that cannot be read") {
  CHECK_THROWS_WITH(with_times({"10:00", "error", "10:10"}), says("line 3: 'error'"));
  CHECK(with_times({"10:00", "Daily total", "NaT", "10:10", "Largest"}).rows() == 2);
  CHECK(parse_time_series("Rate,5\ntime,u\n10:00,1\nRate,5\ntime,u\n10:05,2\n").rows() == 2);
  for (const char* day :
       {"２０２４/０３/０４", "2024年3月4日", "4. März 2024", "4-M\xE4r-24", "04 mrt 2024", "4 mars 2024"}) {
    CHECK(last_time(with_times({"2024-03-03", day})) == "2024-03-04T00:00:00");
  }
  CHECK(last_time(with_times({"30 juin 2024", "1 juil. 2024"})) == "2024-07-01T00:00:00");
  for (const char* file :
       {"Czas,u\n4 lut 2024 10:00,1\n4 lut 2024 10:05,2\n", "Dzien,Czas,u\n4 lut 2024,10:00,1\n6 lut 2024,10:05,2\n"}) {
    CHECK_THROWS_WITH(parse_time_series(file), says("line 2: '4 lut 2024") && says("names of months"));
  }
}

TEST_CASE("Rows keep their place in the file, and notes tell what was left out") {
  const TimeSeries<> log = parse_time_series("Title\ntime,u\n0,1\n1,2\n1,2\n,9\n\n2,3\n7,4\nEnd\n");
  CHECK(log.file_rows == std::vector<Index>{0, 1, 4, 5});
  CHECK_THAT(join(log.notes), says("1 line above") && says("2 lines without a time, first at line 6") &&
                                  says("1 row with a repeated time") && says("1 gap in time, the longest from 2 to 7"));
}

TEST_CASE("Numeric times give seconds where their unit is known") {
  CHECK(with_times({"0", "5"}, {}, "Time [min]").period == 300);
  CHECK(with_times({"0", "20"}, {}, "timeMs").period == 0.02);
  CHECK(with_times({"0", "2"}, {.time_unit = TimeUnit::h}, "t").period == 7200);
  CHECK(parse_time_series("time,u\nms,V\n0,1\n500,2\n").period == 0.5);
  CHECK(parse_time_series("Date,Hour,u\n2020-01-01,23,1\n2020-01-02,0,2\n").period == 3600);
  CHECK(parse_time_series("month,day,u\n1,30,1\n1,31,2\n").times.empty());
  CHECK(last_time(with_times({"45000", "45001"})) == "45001");
  CHECK(last_time(with_times({"1700000000", "1700000060"})) == "2023-11-14T22:14:20Z");
  CHECK(last_time(with_times({"1700000000000", "1700000000250"})) == "2023-11-14T22:13:20.250Z");
  CHECK(last_time(with_times({"1700000000", "1700000060"}, {.time_unit = TimeUnit::plain})) == "1700000060");
  CHECK(with_times({"23:59:30", "00:00:00", "00:00:30"}).times == std::vector<double>{86370, 86400, 86430});
}

TEST_CASE("Ambiguity names the option that settles it") {
  const std::vector<std::string> days{"01/02/2024", "01/03/2024"};
  CHECK_THROWS_WITH(with_times(days), says("line 2: '01/02/2024'") && says("--date-order"));
  CHECK(last_time(with_times(days, {.date_order = DateOrder::dmy})) == "2024-03-01T00:00:00");
  CHECK(last_time(with_times(days, {.date_order = DateOrder::mdy})) == "2024-01-03T00:00:00");
  CHECK(with_times({"01/12/2024", "01/13/2024"}).period == 86400);
  CHECK_THROWS_WITH(with_times({"01/02/2024 10:00", "01/02/2024 10:05"}), says("--date-order"));

  CHECK_THROWS_WITH(parse_time_series("u;y\n1,234;5\n").channel("u"), says("--decimal"));
  CHECK_THROWS_WITH(parse_time_series("u;y\n1.234;5\n").channel("u"), says("--decimal"));
  CHECK(parse_time_series("u;y\n1,234;5\n", {.decimal = ','}).values(0, 0) == 1.234);
  std::string late = "u;y\n";
  for (int row = 0; row < 200; ++row) late += "1,234;5\n";
  CHECK(parse_time_series(late + "1;0,5\n").values(0, 0) == 1.234);

  CHECK_THROWS_WITH(parse_time_series("x,0.5,1.5\n1,2,3\n"), says("--header-line 1"));
  const char* two = "a,u,b,y\n2024-01-01 10:00,1,2024-01-01 10:00,2\n2024-01-01 10:05,1,2024-01-01 10:20,2\n";
  CHECK_THROWS_WITH(parse_time_series(two), says("--time: 'a', 'b'"));
  CHECK(parse_time_series(two, {.time = "B"}).period == 1200);
  CHECK(parse_time_series("d,a,b,u\n2024-01-01,1:00,2:00,1\n2024-01-01,1:01,2:02,1\n", {.time = "d+b"}).period == 120);
}

TEST_CASE("Changes of the clock lose no row") {
  const auto on = [](const std::string& day, std::vector<std::string> times) {
    for (std::string& time : times) time.insert(0, day + " ");
    return times;
  };
  auto autumn = on("2023-10-29", {"01:00", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00"});
  auto zoned = on("2023-10-29", {"01:00+02", "01:30+02", "02:00+02", "02:30+02", "02:00+01", "02:30+01", "03:00+01"});
  if (GENERATE(false, true)) {
    std::reverse(autumn.begin(), autumn.end());
    std::reverse(zoned.begin(), zoned.end());
  }
  for (const TimeSeries<>& log : {with_times(autumn), with_times(zoned)}) {
    REQUIRE(log.rows() == 7);
    for (Index row = 1; row < 7; ++row) CHECK(log.continues(row));
    CHECK(format_time(log, 3) == (log.clock.zoned ? "2023-10-29T02:30:00+02:00" : "2023-10-29T02:30:00"));
    CHECK(format_time(log, 3, 1) == (log.clock.zoned ? "2023-10-29T02:00:00+01:00" : "2023-10-29T02:00:00"));
    CHECK_THAT(join(log.notes), says(log.clock.zoned ? "offset" : "set back"));
  }
  CHECK_THAT(join(with_times(on("2023-03-26", {"01:00", "01:30", "03:00", "03:30"})).notes), says("set forward"));
  CHECK_THROWS_WITH(with_times(on("2023-03-26", {"01:00Z", "01:30"})), says("line 3"));
}

TEST_CASE("Files that cannot be logs get one line with the place") {
  CHECK_THROWS_WITH(parse_time_series(" \n"), says("empty"));
  CHECK_THROWS_WITH(parse_time_series("u\n1\n", {.header_line = 9}), says("ends before the --header-line 9"));
  CHECK_THROWS_WITH(parse_time_series("time,u\n"), says("no rows"));
  CHECK_THROWS_WITH(parse_time_series("PK\x03\x04 1,2"), says("workbook"));
  CHECK_THROWS_WITH(parse_time_series("u,y\n1,2\n1,5,2\n3,4\n5,6\n"), says("line 3 has 3 cells"));
  CHECK_THROWS_WITH(with_times({"2024-02-28", "2024-02-30", "2024-03-01"}), says("line 3: '2024-02-30'"));
  CHECK_THROWS_WITH(with_times({"noon", "later"}), says("line 2") && says("--time"));
  CHECK_THROWS_WITH(parse_time_series("u\n1\n", {.resample = 5}), says("--time"));
  CHECK_THROWS_WITH(parse_time_series(std::string(2 * csv_column_limit, ',')), says("more than"));
  std::string sparse = "a";
  for (int column = 0; column < 2000; ++column) sparse += text(",c", column);
  for (int row = 0; row < 2000; ++row) sparse += "\n1,2";
  CHECK_THROWS_WITH(parse_time_series(sparse), says("leave off"));
}

TEST_CASE("A written log reads back exactly") {
  Random random(6);
  const TemporaryFolder folder;
  TimeSeries<> log{.names = {"=u", "y, \"top\" [K]"}, .values = Matrix<double>(300, 2), .period = 0.25};
  for (Index row = 0; row < log.rows(); ++row) {
    log.values.row(row) << random.normal() * 1e-9, random.normal() * 1e5;
    log.times.push_back(1.7e9 + 0.25 * static_cast<double>(row < 100 ? row : row + 50));
  }
  log.calendar = true;
  log.clock = {{{0, 19800}}, true};
  write_time_series(log, folder / "log.csv");
  const TimeSeries<> read = read_time_series(folder / "log.csv");
  CHECK(read.names == log.names);
  CHECK(read.times == log.times);
  CHECK(read.period == log.period);
  CHECK(relative_difference(read.values, log.values) == 0);
  CHECK(last_time(read) == last_time(log));
}

TEST_CASE("A damaged log is read soundly or refused in one line") {
  Random random(7);
  const std::string whole =
      "Title\nDate;Time;\"u\";y\n;;V;K\n28.10.2023;23:55;1,5;2\n29.10.2023;00:00;3;n/a\n29.10.2023;00:05;5;6\nEnd\n";
  const std::string_view alphabet = "\n\r\t ;,.\"#-+:/0129eTZ\xFF";
  const auto below = [&](std::size_t size) { return static_cast<std::size_t>(random.below(static_cast<Index>(size))); };
  int read = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string file = whole;
    for (int edit = 0; edit <= trial % 6; ++edit)
      file.replace(below(file.size()), below(3), below(2), alphabet[below(alphabet.size())]);
    INFO(file);
    TimeSeries<> log;
    try {
      log = parse_time_series(file);
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), !says("\n"));
      continue;
    }
    ++read;
    log.check();
    REQUIRE(std::adjacent_find(log.times.begin(), log.times.end(), std::greater_equal()) == log.times.end());
  }
  CHECK(read > 200);
}

TEST_CASE("The command's arguments reach the reader") {
  const TemporaryFolder folder;
  std::string wide = "\xFF\xFE";
  for (const char c : std::string("time\t\xB0\n0\t1,5\n30\t2\n60\t3\n")) wide += {c, '\0'};
  const std::string path = folder.write("wide.csv", wide).string();
  CHECK_THROWS_WITH(cli::load_log(path, {}), says("wide.csv") && says("--encoding utf-16"));
  const TimeSeries<> log = cli::load_log(path, {.resample = "1min", .separator = "tab", .encoding = "utf-16"});
  CHECK(spelled(log, {"°"}) == "0 1.5; 60 3");
  CHECK_THROWS_WITH(cli::load_log(path, {.encoding = "ascii"}), says("byte 0"));
  CHECK_THROWS_WITH(cli::load_log(path, {.encoding = "runes"}), says("not known"));
  CHECK_THROWS_WITH(cli::load_log(path, {.resample = "5m"}), says("--resample is '5m'"));
  CHECK_THROWS_WITH(cli::load_log(path, {.date_order = "us"}), says("dmy, mdy"));
}

TEST_CASE("Public logs are read as they are") {
  struct Known {
    const char *file, *column;
    Index rows;
    double period, first_value;
    const char* last_time;
  };
  for (const Known& known : {
           Known{"hvac/room102.csv", "room_temp", 1148, 300, 71.7, "2021-04-30T09:20:00"},
           Known{"hvac/room104.csv", "r104_room_temp", 566, 900, 70, "2021-08-02T09:29:00"},
           Known{"hvac/robod_room3.csv", "air_temperature", 8352, 300, 28.02499962, "2021-12-23T23:55:00+08:00"},
           Known{"sysid/cascaded_tanks.csv", "yVal", 1024, 0, 4.9728, "1023"},
           Known{"exports/boiler.csv", "HK1 VL Ist [°C]", 1438, 60, 38.6, "2025-01-03T00:00:05"},
           Known{"exports/dual_duct_03.csv", "RoomTemperature", 4147, 300, 67.25, "2021-12-03T09:30:00"},
           Known{"exports/dual_duct_64.csv", "HeatingAirVolume", 4147, 300, 136, "2021-12-03T09:30:00"},
           Known{"exports/trend_report.csv", "point_2", 687, 900, 45.32, "2018-01-02T03:30:00"},
       }) {
    const auto path = public_data(known.file);
    if (!path) return;
    INFO(known.file);
    const TimeSeries<> log = read_time_series(*path);
    CHECK(log.rows() == known.rows);
    CHECK(log.period == known.period);
    CHECK(log.values(0, log.channel(known.column)) == known.first_value);
    CHECK(last_time(log) == known.last_time);
  }
}

/// Rows that are mostly plain, and now and then odd in one of the ways that the reader knows.
static std::string mixed_log(Index rows, bool timed, Index odds, bool zoned = false) {
  const std::vector<std::string> odd_cells{"",           "NaN", " 2.5 ", "\"3\"", "on", "1e3", "-0.12345678901234567",
                                           "\"4\n\"",    "bad", "5\"",   "1e40",  "7.", "+1",  "-",
                                           "\"1,234.5\""};
  const std::vector<std::string> odd_lines{"", "# remark, \"", "Total,1,2,3", ",,,", "time,u,note,y"};
  Random random(rows);
  const auto pick = [&](const std::vector<std::string>& from) { return from[random.below(std::ssize(from))]; };
  const auto cell = [&] { return random.below(odds) == 0 ? pick(odd_cells) : std::to_string(random.uniform(-9, 9)); };
  std::string file = "time,u,note,y\n";
  for (Index row = 0; row < rows; ++row) {
    const Index offset = zoned ? row * 3 / rows : 0;
    if (timed) detail::append_date_time(file, static_cast<double>(1600000000 + 60 * row + 3600 * offset));
    file += !timed ? std::to_string(row % 7) : zoned ? "+0" + std::to_string(offset) + ":00" : "";
    const Index form = row > 70 ? random.below(4 * odds) : 9;
    for (Index column = form == 0 ? 1 : 0; column < 3; ++column) file += ',' + cell();
    file += form == 1      ? ",\n"
            : form == 2    ? "\r"
            : form == 3    ? '\n' + pick(odd_lines) + '\n'
            : row % 2 == 0 ? "\n"
                           : "\r\n";
  }
  return file;
}

static void check_same_logs(const TimeSeries<float>& actual, const TimeSeries<float>& expected) {
  REQUIRE(actual.rows() == expected.rows());
  CHECK(std::memcmp(actual.values.data(), expected.values.data(), expected.values.size() * sizeof(float)) == 0);
  CHECK((actual.times == expected.times && actual.file_rows == expected.file_rows));
  CHECK(actual.notes == expected.notes);
  CHECK(actual.faults == expected.faults);
  CHECK(actual.clock.settings.size() == expected.clock.settings.size());
}

TEST_CASE("Rows that threads read ahead are those that would be read one by one", "[log]") {
  const bool timed = GENERATE(true, false);
  const std::string file = mixed_log(3000, timed, GENERATE(8, 100), GENERATE(true, false));
  const LogOptions options{.time = timed ? "" : "none", .columns = {"y", "u"}};
  const auto read = [&](Index piece) { return detail::LogReader<float>(std::string_view(file), options).read(piece); };
  const TimeSeries<float> expected = read(0);
  CHECK(expected.rows() > 2800);
  for (const Index piece : {7, 500, 1 << 17}) check_same_logs(read(piece), expected);
}

TEST_CASE("A file that is read in blocks gives what its whole text gives", "[log]") {
  // A long remark moves the end of the first block through a row with a quoted line end, and through its CRLF.
  const std::string start = mixed_log(100, false, 100), rows = "1,2,\"a\r\nb\",3\r\n4,5,c,6.25\n4,5,c,6.5";
  const Index left = GENERATE(0, 5, 7, 10, 13, 14, 20);
  const std::string file =
      start + '#' + std::string(detail::CsvText::block - start.size() - 2 - left, '-') + '\n' + rows;
  const TemporaryFolder folder;
  const LogOptions options{.time = "none"};
  const detail::CsvText blocks(RegularFile::open(folder.write("log.csv", file)));
  check_same_logs(detail::LogReader<float>(blocks, options).read(),
                  detail::LogReader<float>(std::string_view(file), options).read(0));
  folder.write("log.csv", start);
  CHECK_THROWS_WITH(detail::LogReader<float>(blocks, options), says("became shorter"));
}

TEST_CASE("A log that threads write in pieces reads back exactly", "[log]") {
  const TimeSeries<> log{{"u", "y"}, Random(1).normal_matrix(50000, 2), 2};
  const TemporaryFolder folder;
  write_time_series(log, folder / "log.csv");
  const TimeSeries<> back = read_time_series(folder / "log.csv");
  REQUIRE(back.rows() == log.rows());
  CHECK((back.values == log.values && back.period == 2 && back.notes.empty()));
}

}  // namespace oplearn::testing

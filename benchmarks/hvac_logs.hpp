// The three public logs of real rooms.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "oplearn/data/forecasting.hpp"
#include "oplearn/io/log_file.hpp"

namespace oplearn::benchmarks {

struct HvacLog {
  std::string name;
  TimeSeries<> log;
  Forecasting task;
};

/// Each with the Causal-DeepONet paper's task: room temperature over four steps, from the supply air's flow and
/// temperature and the outdoor temperature.
inline std::vector<HvacLog> hvac_logs(const std::filesystem::path& data_folder) {
  std::vector<HvacLog> logs;
  const auto add = [&](const std::string& name, const std::string& output, const std::vector<std::string>& inputs) {
    logs.push_back({name, read_time_series(data_folder / "hvac" / (name + ".csv")), {{output}, inputs, 4}});
  };
  add("room102", "room_temp", {"airflow_current", "supply_discharge_temp", "thermostat_outside_temp"});
  add("room104", "r104_room_temp",
      {"r104_airflow_current", "r104_supply_discharge_temp", "r104_thermostat_outside_temp"});
  add("robod_room3", "air_temperature", {"supply_air_flow", "supply_air_temperature", "dry_bulb_temp"});
  return logs;
}

}  // namespace oplearn::benchmarks

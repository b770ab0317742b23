// Years as functions: twelve monthly CO2 readings (ppm) to twelve monthly mean temperatures (degrees Celsius).
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "oplearn/data/operator_dataset.hpp"
#include "oplearn/io/csv_matrix.hpp"

/// The years that have all twelve months, in order. `folder` holds co2_global_temperature.csv (decimal year, CO2,
/// temperature) and, for `local`, mauna_loa_temperature.csv (year, month, temperature, hours, coverage).
inline oplearn::OperatorDataset<double> climate_years(const std::filesystem::path& folder, bool local) {
  using oplearn::Index;
  using oplearn::Matrix;
  std::map<int, std::vector<double>> co2, temperatures;
  const Matrix<double> global = oplearn::read_csv_matrix(folder / "co2_global_temperature.csv");
  oplearn::require(global.cols() == 3, "co2_global_temperature.csv needs three columns");
  for (Index i = 0; i < global.rows(); ++i) {
    co2[static_cast<int>(global(i, 0))].push_back(global(i, 1));
    if (!local) temperatures[static_cast<int>(global(i, 0))].push_back(global(i, 2));
  }
  if (local) {
    const Matrix<double> site = oplearn::read_csv_matrix(folder / "mauna_loa_temperature.csv");
    oplearn::require(site.cols() == 5, "mauna_loa_temperature.csv needs five columns");
    for (Index i = 0; i < site.rows(); ++i) {
      if (site(i, 4) >= 0.5) temperatures[static_cast<int>(site(i, 0))].push_back(site(i, 2));
    }
  }
  std::erase_if(temperatures,
                [&](const auto& year) { return year.second.size() != 12 || co2[year.first].size() != 12; });

  Matrix<double> inputs(temperatures.size(), 12), outputs(temperatures.size(), 12);
  Index row = 0;
  for (const auto& [year, months] : temperatures) {
    std::copy_n(co2[year].begin(), 12, &inputs(row, 0));
    std::copy_n(months.begin(), 12, &outputs(row++, 0));
  }
  return {inputs, oplearn::Vector<double>::LinSpaced(12, 1, 12), outputs};
}

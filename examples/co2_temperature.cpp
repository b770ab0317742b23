// From a year's monthly CO2 readings to its monthly global temperatures, tested on the last five years.
#include <iostream>

#include "climate_data.hpp"
#include "oplearn/fit/rbon.hpp"

int main(int argc, char** argv) try {
  oplearn::require(argc == 2, "give the folder that holds co2_global_temperature.csv (see docs/data.md)");
  const auto years = climate_years(argv[1], false);
  const auto past = years.slice(0, years.functions() - 5);
  const auto recent = years.slice(past.functions(), 5);

  const auto model = oplearn::fit(past, oplearn::RbonOptions{}).model;
  const oplearn::Matrix<double> means = past.outputs.colwise().mean().replicate(5, 1);
  std::cout << "RBON: " << oplearn::evaluate(model, recent)
            << "Monthly means: " << oplearn::relative_error(recent.outputs, means) << '\n';

  std::cout.precision(3);
  std::cout << "Last year, measured:  " << recent.outputs.bottomRows(1) << '\n'
            << "Last year, predicted: " << model.predict(recent.inputs.bottomRows(1)) << '\n'
            << "Novelty of each year's CO2, up to about 1 within the training data: "
            << model.novelty(recent.inputs).transpose() << '\n';
} catch (const oplearn::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

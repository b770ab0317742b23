#include <iostream>
#include <oplearn/forecasting.hpp>

int main(int argc, char** argv) {
  auto log = oplearn::read_time_series(argc > 1 ? argv[1] : "room.csv");
  auto [past, recent] = oplearn::split_by_time(log, 0.7);
  oplearn::Forecasting task{.outputs = {"T_zone"}, .inputs = {"m_sa", "T_sa", "T_oa"}, .horizon = 4};
  auto [model, report] = oplearn::fit(past, task, oplearn::CausalDeepONetOptions{});
  std::cout << oplearn::evaluate(model, recent);  // MSE and R2 per step, beside persistence
  oplearn::save(model, "room.safetensors");
}

// Loads a saved default model and forecasts as a control loop would: what follows if every channel rests at its mean?
#include <cstdio>
#include <oplearn/io/default_forecaster_file.hpp>
#include <oplearn/models/forecast_predictor.hpp>

int main(int argc, char** argv) try {
  oplearn::require(argc == 2, "give a model file, as from oplearn fit");
  const auto model = oplearn::load_default_forecaster(argv[1]);
  const oplearn::WindowShape& shape = model.shape();
  oplearn::ForecastPredictor predictor(model);
  std::vector<double> window(shape.window_size());
  std::vector<double> forecast(shape.forecast_size());

  // From here on nothing allocates.
  const auto& [measured, inputs] = model.parts().scalers;
  for (oplearn::Index step = -shape.history; step <= shape.horizon; ++step) {
    if (step <= 0) std::copy_n(measured.mean.data(), shape.measured, window.data() + shape.measured_at(step));
    std::copy_n(inputs.mean.data(), shape.inputs, window.data() + shape.inputs_at(step));
  }
  const oplearn::Status status = predictor.predict(window, forecast);
  oplearn::require(status == oplearn::Status::ok, message(status));
  for (oplearn::Index i = 0; i < shape.forecast_size(); ++i) {
    std::printf("step %td %s %g\n", i / shape.outputs + 1, model.task().outputs[i % shape.outputs].c_str(),
                forecast[i]);
  }
} catch (const oplearn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

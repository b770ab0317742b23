// For scripts/test-matrix to time: a program that loads a forecaster of any kind and runs it in real time.
#include <oplearn/io/forecaster_file.hpp>
#include <oplearn/models/forecast_predictor.hpp>

int main(int argc, char** argv) {
  oplearn::require(argc == 2, "give a model file");
  oplearn::ForecastPredictor predictor(oplearn::load_forecaster(argv[1]));
  const std::vector<double> window(predictor.shape().window_size());
  std::vector<double> forecast(predictor.shape().forecast_size());
  return predictor.predict(window, forecast) == oplearn::Status::ok ? 0 : 1;
}

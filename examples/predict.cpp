// Loads the model that forecast.cpp saved, and asks what a warm supply of air would do.
#include <iostream>
#include <oplearn/io/forecaster_file.hpp>

int main(int argc, char** argv) {
  const auto model = oplearn::load_forecaster(argc > 1 ? argv[1] : "room.safetensors");
  const oplearn::WindowShape shape = model.shape();
  const oplearn::Matrix<double> measured = oplearn::Matrix<double>::Constant(shape.history + 1, 1, 21);
  oplearn::Matrix<double> inputs = Eigen::RowVector3d(0.2, 28, 5).replicate(shape.span(), 1);  // m_sa, T_sa, T_oa
  inputs.col(1).tail(shape.horizon + 1).setConstant(36);
  std::cout << model.predict(measured, inputs) << '\n';
}

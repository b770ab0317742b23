// For scripts/test-matrix to time: a program that loads an operator of any kind and predicts.
#include <oplearn/io/operator_file.hpp>

int main(int argc, char** argv) {
  oplearn::require(argc == 2, "give a model file");
  const auto model = oplearn::load_operator(argv[1]);
  const oplearn::Matrix<double> inputs = oplearn::Matrix<double>::Zero(1, model.training().layout.sensors());
  return std::isfinite(model.predict(inputs)(0, 0)) ? 0 : 1;
}

// The larger test programs save a model of every kind, so that the programs here need not compile any training.
#pragma once

#include <iomanip>

#include "oplearn/io/safetensors.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// A text file in the working folder. Each line has a model's file name, an input and the model's output for it.
class ModelList {
 public:
  explicit ModelList(const std::string& name) : name_(name), file_(name + ".txt") { file_ << std::setprecision(17); }

  template <class Model>
  void add(const Model& model, const Matrix<double>& input, const Matrix<double>& output) {
    const std::string path = text(name_, count_++, ".safetensors");
    save(model, path);
    file_ << path;
    for (const Matrix<double>* values : {&input, &output}) {
      for (Index i = 0; i < values->size(); ++i) file_ << ' ' << (*values)(i);
    }
    REQUIRE((file_ << std::endl).good());
  }

 private:
  std::string name_;
  std::ofstream file_;
  int count_ = 0;
};

}  // namespace oplearn::testing

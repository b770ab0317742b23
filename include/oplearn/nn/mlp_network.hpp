#pragma once

#include <vector>

#include "oplearn/nn/mlp.hpp"
#include "oplearn/nn/network.hpp"

namespace oplearn {

/// One multilayer perceptron as a whole network.
template <class Scalar>
class MlpNetwork final : public Network<Scalar> {
 public:
  MlpNetwork(Index inputs, const std::vector<Index>& hidden, Index outputs, Activation activation) {
    ParameterLayout layout;
    net_ = Mlp(layout, inputs, hidden, outputs, activation);
    this->sizes_ = {.inputs = inputs,
                    .outputs = outputs,
                    .parameters = layout.size(),
                    .chunk_rows = std::clamp<Index>((1 << 20) / outputs, 8, 64)};
  }

  const Mlp& net() const { return net_; }

  void initialise(Scalar* parameters, Random& random) const override { net_.initialise(parameters, random); }
  Index scratch_size(Index rows) const override { return net_.tape_size(rows) + net_.work_size(rows); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    net_.forward(weights.parameters, x, y, scratch);
  }
  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    net_.backward(weights.parameters, x, dy, scratch, scratch + net_.tape_size(x.rows), sink, dx);
  }

 private:
  Mlp net_;
};

}  // namespace oplearn
